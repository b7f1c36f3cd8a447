"""The pretrained models behind the neural labelling functions. Questions and rounds share their answers."""

import os
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
import transformers
from scipy.special import softmax

from ccf.errors import InputError
from ccf.estimates import Floats

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

# Only the operator can name another model, in these variables.
MODELS = {
    "CCF_SIMILARITY_MODEL": ("AutoModel", "sentence-transformers/all-MiniLM-L6-v2"),
    "CCF_QA_MODEL": ("AutoModelForQuestionAnswering", "deepset/roberta-base-squad2"),
    "CCF_NLI_MODEL": ("AutoModelForSequenceClassification", "cross-encoder/nli-deberta-v3-xsmall"),
    "CCF_LAYOUT_MODEL": ("AutoModelForDocumentQuestionAnswering", "impira/layoutlm-document-qa"),
}
BATCH = 8
# In subwords, as question answering models are trained.
WINDOW = 384
STRIDE = 128
LONGEST_QUESTION = 64
LONGEST_ANSWER = 60

Texts: TypeAlias = tuple[str, ...]


class Network(NamedTuple):
    model: Any
    tokenizer: Any

    def run(self, inputs: dict[str, Any]) -> Any:
        with torch.inference_mode():
            return self.model(**{key: torch.as_tensor(rows, device=self.model.device) for key, rows in inputs.items()})

    def batches(self, *columns: Sequence[str]) -> Iterator[tuple[list[int], dict[str, Any]]]:
        """Rows of about the same length go together, so that little is padding."""
        order = sorted(range(len(columns[0])), key=lambda row: len(columns[0][row]))
        for first in range(0, len(order), BATCH):
            rows = order[first : first + BATCH]
            texts = ([column[row] for row in rows] for column in columns)
            yield rows, dict(self.tokenizer(*texts, padding=True, truncation=True, max_length=WINDOW))


class Answer(NamedTuple):
    start: int
    end: int
    chance: float


def network(variable: str) -> Network:
    architecture, default = MODELS[variable]
    name = os.environ.get(variable) or default
    try:
        return _loaded(architecture, name)
    except (OSError, ValueError) as error:
        raise InputError(f"the model {name!r} ({variable}) cannot be loaded: {str(error).splitlines()[0]}") from None


@cache
def _loaded(architecture: str, name: str) -> Network:
    model = getattr(transformers, architecture).from_pretrained(name, trust_remote_code=False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    return Network(model.to("cuda" if torch.cuda.is_available() else "cpu", torch.float32).eval(), tokenizer)


@lru_cache(2000)
def embed(texts: Texts) -> Floats:
    """A vector of unit length for each text."""
    encoder = network("CCF_SIMILARITY_MODEL")
    vectors = np.empty((len(texts), encoder.model.config.hidden_size), dtype=np.float32)
    for rows, inputs in encoder.batches(texts):
        hidden = encoder.run(inputs).last_hidden_state.cpu().numpy()
        vectors[rows] = np.einsum("rt,rth->rh", inputs["attention_mask"], hidden)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@lru_cache(20_000)
def entailment(premises: Texts, hypotheses: Texts) -> Floats:
    """The chance that each premise, a row, implies each hypothesis, a column."""
    judge = network("CCF_NLI_MODEL")
    implies = [number for number, name in judge.model.config.id2label.items() if name.lower().startswith("entail")]
    if not implies:
        raise InputError("CCF_NLI_MODEL must name a model that has the label entailment")
    chances = np.empty(len(premises) * len(hypotheses))
    for rows, inputs in judge.batches([one for one in premises for _ in hypotheses], hypotheses * len(premises)):
        chances[rows] = softmax(judge.run(inputs).logits.cpu().numpy(), axis=1)[:, implies[0]]
    return chances.reshape(len(premises), len(hypotheses))


@lru_cache(20_000)
def answers(question: str, texts: Texts) -> list[Answer]:
    """The best answer in each text."""
    return _read(network("CCF_QA_MODEL"), question, texts)


def answers_on_page(question: str, texts: Texts, boxes: Sequence[np.ndarray]) -> list[Answer]:
    """Each character of each text has a box: left, top, right and bottom, in thousandths of the page."""
    spaced = [part for own in boxes for part in (own, own[-1:])]
    return _read(network("CCF_LAYOUT_MODEL"), question, texts, np.concatenate(spaced))


def _read(reader: Network, question: str, texts: Texts, boxes: np.ndarray | None = None) -> list[Answer]:
    """The texts are read as one, so that their answers compete."""
    origins = np.cumsum([0, *(len(text) + 1 for text in texts)])
    asked = reader.tokenizer(question, truncation=True, max_length=LONGEST_QUESTION, return_offsets_mapping=True)
    windows = reader.tokenizer(
        question[: max(end for _, end in asked["offset_mapping"])],
        " ".join(texts),
        truncation="only_second",
        max_length=WINDOW,
        stride=STRIDE,
        return_overflowing_tokens=True,
        return_offsets_mapping=True,
    )
    found = [Answer(0, len(text), 0.0) for text in texts]
    for number, offsets in enumerate(map(np.array, windows["offset_mapping"])):
        is_text = np.array([part == 1 for part in windows.sequence_ids(number)]) & (offsets[:, 0] < offsets[:, 1])
        inputs = {key: [windows[key][number]] for key in reader.tokenizer.model_input_names}
        if boxes is not None:
            placed = np.zeros((len(offsets), 4), dtype=int)
            placed[is_text] = np.c_[boxes[offsets[is_text, 0], :2], boxes[offsets[is_text, 1] - 1, 2:]]
            inputs["bbox"] = np.c_[placed[:, :2], np.maximum(placed[:, :2], placed[:, 2:])][None]
        output = reader.run(inputs)
        # The first subword stands for "no answer", and keeps its share of the chance.
        starts, ends = (softmax(logits[0].cpu().numpy()) for logits in (output.start_logits, output.end_logits))
        owners = origins.searchsorted(offsets[:, 1]) - 1
        for text in np.unique(owners[is_text]).tolist():
            own = np.flatnonzero(is_text & (owners == text))
            chances = np.tril(np.triu(np.outer(starts[own], ends[own])), LONGEST_ANSWER)
            first, last = np.unravel_index(chances.argmax(), chances.shape)
            if chances[first, last] > found[text].chance:
                start, end = offsets[own[first], 0] - origins[text], offsets[own[last], 1] - origins[text]
                found[text] = Answer(max(int(start), 0), min(int(end), len(texts[text])), float(chances[first, last]))
    return found
