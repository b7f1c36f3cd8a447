"""A Hugging Face encoder with a linear head. This is the only module that imports torch."""

import json
from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer  # type: ignore[import-not-found, unused-ignore]
from transformers import AutoConfig, AutoModel, AutoTokenizer, get_linear_schedule_with_warmup, logging

from ccf.errors import InputError
from ccf.estimates import Floats
from ccf.learners.base import State
from ccf.text.tokens import Ints

# Otherwise every load warns that the encoder's pretraining head is left behind.
logging.set_verbosity_error()

LONGEST_WINDOW = 256  # subwords; attention's cost grows with the square
TRAINING_BATCH = 16
PREDICTION_BATCH = 32
EPOCHS = 4
# Fine-tuning on few examples fails for want of steps (Mosbach et al. 2021), so they get more epochs.
FEWEST_STEPS = 200
MOST_EPOCHS = 20
ENCODER_RATE = 5e-5
HEAD_RATE = 1e-3

# Settings that can name code to fetch and run.
_UNSAFE = ("_", "auto_map", "attn_implementation", "experts_implementation", "quantization_config")


class Window(NamedTuple):
    """A stretch of a text that the encoder can take at once."""

    subwords: Sequence[int]
    rows: Ints  # of the output, which it has scores for
    reads: Ints | None = None  # the subword for each of `rows`; if None, the one row is read from their mean


class Network:
    def __init__(self, encoder: Any, tokenizer: Tokenizer, outputs: int) -> None:
        self.device = torch.device(
            "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        )
        head = torch.nn.Linear(encoder.config.hidden_size, outputs)
        torch.nn.init.zeros_(head.weight)
        torch.nn.init.zeros_(head.bias)
        self.layers = torch.nn.ModuleDict({"encoder": encoder, "head": head}).to(self.device, torch.float32).eval()
        self.tokenizer = tokenizer
        tokenizer.no_padding()
        tokenizer.no_truncation()
        sample = tokenizer.encode("a")
        own = np.flatnonzero(np.logical_not(sample.special_tokens_mask))
        self._opening, self._closing = sample.ids[: own[0]], sample.ids[own[-1] + 1 :]
        self._stand_in = sample.ids[own[0]]
        # RoBERTa's first two positions are not usable.
        longest = min(LONGEST_WINDOW, getattr(encoder.config, "max_position_embeddings", LONGEST_WINDOW) - 2)
        self.width = longest - len(self._opening) - len(self._closing)

    @classmethod
    def pretrained(cls, name: str, outputs: int) -> "Network":
        try:
            encoder = AutoModel.from_pretrained(name, trust_remote_code=False)
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise InputError(f"the encoder {name!r} cannot be loaded: {str(error).splitlines()[0]}") from None
        if encoder.config.is_encoder_decoder or not tokenizer.is_fast:
            raise InputError(f"{name!r} must be an encoder with a fast tokenizer, as BERT and XLM-RoBERTa are")
        return cls(encoder, tokenizer.backend_tokenizer, outputs)

    @classmethod
    def restored(cls, state: State) -> "Network":
        settings = {key: value for key, value in state["config"].items() if not key.startswith(_UNSAFE)}
        encoder = AutoModel.from_config(AutoConfig.for_model(**settings), trust_remote_code=False)
        network = cls(encoder, Tokenizer.from_str(state["tokenizer"]), len(state["head.bias"]))
        network.layers.load_state_dict({name: torch.tensor(state[name]) for name in network.layers.state_dict()})
        return network

    def state(self) -> State:
        config = json.loads(self.layers["encoder"].config.to_json_string(use_diff=False))
        config.pop("_name_or_path", None)
        weights = {name: tensor.cpu().numpy() for name, tensor in self.layers.state_dict().items()}
        return {"config": config, "tokenizer": self.tokenizer.to_str(), **weights}

    def subwords(self, texts: Sequence[str]) -> list[list[int]]:
        """At least one for each text, even if the tokenizer drops all its characters."""
        spelt = [encoding.ids for encoding in self.tokenizer.encode_batch(texts, add_special_tokens=False)]
        # SentencePiece puts a lone space mark before what it takes for a new word, as every Chinese character is here.
        blank = self.tokenizer.token_to_id("▁")
        return [(ids[1:] if ids[:1] == [blank] else ids) or [self._stand_in] for ids in spelt]

    def scores(self, windows: Sequence[Window], rows: int) -> Floats:
        """Each row's logits, averaged over the windows that have it."""
        sums, counts = np.zeros((rows, self.layers["head"].out_features), dtype=np.float32), np.zeros(rows)
        with torch.inference_mode():
            for batch in _by_length(windows, PREDICTION_BATCH):
                at = np.concatenate([window.rows for window in batch])
                np.add.at(sums, at, self._logits(batch).cpu().numpy())
                np.add.at(counts, at, 1)
        return sums / counts[:, None].astype(np.float32)

    def fine_tune(self, windows: Sequence[Window], targets: np.ndarray, weights: Floats) -> None:
        """`targets` has a class for each row, or else a row of flags for labels that are independent."""
        encoder, head = self.layers["encoder"], self.layers["head"]
        # Most of a multilingual model's weights, and a few examples touch hardly any of them.
        encoder.get_input_embeddings().requires_grad_(False)
        head.bias.data = torch.tensor(_prior_logits(targets, head.out_features), dtype=torch.float32).to(self.device)
        groups = [{"params": encoder.parameters(), "lr": ENCODER_RATE}, {"params": head.parameters(), "lr": HEAD_RATE}]
        optimizer = torch.optim.AdamW(groups, fused=True)
        steps = ceil(len(windows) / TRAINING_BATCH)
        epochs = min(MOST_EPOCHS, max(EPOCHS, ceil(FEWEST_STEPS / steps)))
        schedule = get_linear_schedule_with_warmup(optimizer, epochs * steps // 10, epochs * steps)
        torch.manual_seed(0)
        self.layers.train()
        for batch in logging.tqdm(_deal(windows, epochs), f"Fine-tuning on {self.device}", disable=None):
            at = np.concatenate([window.rows for window in batch])
            losses = _losses(self._logits(batch), torch.tensor(targets[at], device=self.device))
            # Not the batch's own mean, or a token in a batch of short texts would count for more.
            shares = torch.tensor(weights[at] * steps / len(weights), dtype=torch.float32, device=self.device)
            (losses @ shares).backward()
            torch.nn.utils.clip_grad_norm_(self.layers.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        self.layers.eval()

    def _logits(self, windows: Sequence[Window]) -> torch.Tensor:
        sequences = [torch.tensor([*self._opening, *window.subwords, *self._closing]) for window in windows]
        padding = self.layers["encoder"].config.pad_token_id or 0
        ids = torch.nn.utils.rnn.pad_sequence(sequences, batch_first=True, padding_value=padding)
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(sequence) for sequence in sequences])[:, None]
        hidden = self.layers["encoder"](input_ids=ids.to(self.device), attention_mask=mask.long().to(self.device))[0]
        own = [states[len(self._opening) :][: len(w.subwords)] for states, w in zip(hidden, windows, strict=True)]
        read = [
            states.mean(dim=0, keepdim=True) if window.reads is None else states[window.reads.tolist()]
            for states, window in zip(own, windows, strict=True)
        ]
        return self.layers["head"](torch.cat(read))


def _deal(windows: Sequence[Window], epochs: int) -> list[list[Window]]:
    rng, dealt = np.random.default_rng(0), []
    for _ in range(epochs):
        batches = _by_length([windows[index] for index in rng.permutation(len(windows))], TRAINING_BATCH)
        dealt += [batches[index] for index in rng.permutation(len(batches))]
    return dealt


def _by_length(windows: Sequence[Window], size: int) -> list[list[Window]]:
    """Batches of windows that are about as long as each other, so that little is padding."""
    ordered = sorted(windows, key=lambda window: len(window.subwords))
    return [ordered[start : start + size] for start in range(0, len(ordered), size)]


def _prior_logits(targets: np.ndarray, outputs: int) -> Floats:
    """Starting from how common each output is spares the first steps for learning the rest."""
    if targets.ndim == 1:
        return np.log(np.bincount(targets, minlength=outputs) + 0.5)
    return np.log((targets.sum(axis=0) + 0.5) / ((~targets).sum(axis=0) + 0.5))


def _losses(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    if targets.ndim == 1:
        return torch.nn.functional.cross_entropy(logits, targets, reduction="none")
    return torch.nn.functional.binary_cross_entropy_with_logits(logits, targets.float(), reduction="none").sum(dim=1)
