"""Any Hugging Face encoder, fine-tuned as a tagger or a classifier. It imports without torch."""

from collections.abc import Iterator, Sequence
from copy import copy
from itertools import chain, pairwise
from types import ModuleType
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_expit, log_softmax, softmax

from ccf.errors import InputError
from ccf.estimates import Document, Estimates, Floats, Value
from ccf.learners.base import Features, Learner, Options, State
from ccf.learners.lattice import Chains, Lattice
from ccf.learners.tagging import Tagger, Tagging, hold_out
from ccf.text.tokens import Ints, Tokens

if TYPE_CHECKING:
    from ccf.learners.encoders import Network, Window

# It reads a hundred languages, so there is no language to set.
DEFAULT_ENCODER = "FacebookAI/xlm-roberta-base"


def _encoders() -> ModuleType:
    try:
        from ccf.learners import encoders
    except ModuleNotFoundError as error:
        raise InputError(
            f'the model transformer needs {error.name}; in CCF\'s folder, run: pip install ".[transformer]"'
        ) from None
    return encoders


class _Tuned(Learner):
    """Every fit starts again from the pretrained encoder. A saved model holds all of it, and needs no download."""

    network: "Network"

    def start(self, outputs: int) -> None:
        self.network = _encoders().Network.pretrained(self.options.encoder or DEFAULT_ENCODER, outputs)


class _TokenTagger(Tagger, _Tuned):
    refits = False  # it would double the minutes that a fit takes

    def learn(self, tokens: Tokens, tags: Ints, weights: Floats) -> None:
        self.start(self.grammar.size)
        if len(tokens):
            self.network.fine_tune(list(self._windows(tokens)), tags, weights)

    def tag(self, tokens: Tokens) -> Tagging:
        scores = self.network.scores(list(self._windows(tokens)), len(tokens))
        return Tagging.of_lattice(Lattice(Chains(np.diff(tokens.bounds)), self.grammar, scores), len(tokens))

    def _windows(self, tokens: Tokens) -> Iterator["Window"]:
        """Subwords are made from one token at a time, so a token's offsets never depend on the encoder's tokenizer."""
        window, width = _encoders().Window, self.network.width
        forms = self.network.subwords([space + form for form in tokens.forms for space in (" ", "")])
        spelt = [forms[number] for number in (2 * tokens.ids + tokens.joined).tolist()]
        for low, high in pairwise(tokens.bounds.tolist()):
            subwords = list(chain.from_iterable(spelt[low:high]))
            firsts = np.cumsum([0, *map(len, spelt[low:high])])[:-1]
            for start, own_start, own_stop in overlapping(len(subwords), width):
                own = np.arange(*firsts.searchsorted([own_start, own_stop]))
                if len(own):
                    yield window(subwords[start : start + width], low + own, firsts[own] - start)


def overlapping(length: int, width: int) -> Iterator[tuple[int, int, int]]:
    """Where each window starts, and the part of the text that is read from it, with context on both sides."""
    starts = [*range(0, length - width, width - width // 4), max(0, length - width)]
    borders = [0, *((start + width + following) // 2 for start, following in pairwise(starts)), length]
    return ((start, low, high) for start, (low, high) in zip(starts, pairwise(borders), strict=True))


class _Chooser(_Tuned):
    """A long text's logits are the mean of its windows'. One temperature, fitted on held-out examples, scales them."""

    sharpness = 1.0

    def fit(self, features: Features, values: Sequence[Value], weights: Floats) -> None:
        targets = self.targets(values)
        seen, held = hold_out(len(values), share=0.1)
        self.start(len(self.labels))
        self.network.fine_tune(self._windows(features[seen]), targets[seen], weights[seen])
        logits = self._logits(features[held])

        def loss(log_sharpness: float) -> float:
            likelihoods = self.log_likelihoods(np.exp(log_sharpness) * logits, targets[held])
            return float(log_sharpness**2 - weights[held] @ likelihoods)

        self.sharpness = float(np.exp(minimize_scalar(loss, bounds=(-3, 3)).x))

    def predict(self, features: Features) -> Estimates:
        return self.estimates(self.sharpness * self._logits(features))

    def state(self) -> State:
        return {"sharpness": self.sharpness}

    def restore(self, state: State) -> None:
        self.sharpness = state["sharpness"]

    def targets(self, values: Sequence[Value]) -> np.ndarray:
        return np.array([self.labels.index(value) for value in values])

    def log_likelihoods(self, logits: Floats, targets: np.ndarray) -> Floats:
        return log_softmax(logits, axis=1)[np.arange(len(targets)), targets]

    def estimates(self, logits: Floats) -> Estimates:
        return Estimates.of_choices(self.labels, softmax(logits, axis=1))

    def _logits(self, documents: Features) -> Floats:
        return self.network.scores(self._windows(documents), len(documents))

    def _windows(self, documents: Sequence[Document]) -> list["Window"]:
        window, width = _encoders().Window, self.network.width
        spelt = self.network.subwords([f"{title}\n{text}".strip() for text, title in documents])
        return [
            window(subwords[start : start + width], np.array([row]))
            for row, subwords in enumerate(spelt)
            for start, _, _ in overlapping(len(subwords), width)
        ]


class _Labeller(_Chooser):
    """Each label is a question of its own, answered yes or no."""

    def targets(self, values: Sequence[Value]) -> np.ndarray:
        return np.array([np.isin(self.labels, value) for value in values])

    def log_likelihoods(self, logits: Floats, targets: np.ndarray) -> Floats:
        return log_expit(np.where(targets, logits, -logits)).sum(axis=1)

    def estimates(self, logits: Floats) -> Estimates:
        ranks = (-logits).argsort(axis=1).argsort(axis=1)
        chosen = (logits > 0) & (ranks < (self.options.max_labels or len(self.labels)))
        labels = np.array(self.labels, dtype=object)
        values = [sorted(labels[row]) for row in chosen]
        categories = np.where(chosen.any(axis=1), labels[logits.argmax(axis=1)], "").tolist()
        return Estimates(values, np.exp(self.log_likelihoods(logits, chosen)), categories, self.labels, expit(logits))


_Head: TypeAlias = _TokenTagger | _Chooser
_HEADS: dict[str, type[_Head]] = {"spans": _TokenTagger, "words": _TokenTagger, "choice": _Chooser, "multi": _Labeller}


class Transformer(Learner):
    name = "transformer"
    kinds = tuple(_HEADS)

    def __init__(self, kind: str, labels: Sequence[str], options: Options) -> None:
        super().__init__(kind, labels, options)
        _encoders()  # so that a missing extra is reported before any work is done
        self.head = _HEADS[kind](kind, labels, options)

    def encode(self, documents: Sequence[Document]) -> Features:
        return self.head.encode(documents)

    def fit(self, features: Features, values: Sequence[Value], weights: Floats) -> None:
        head = copy(self.head)
        head.fit(features, values, weights)
        self.head = head

    def predict(self, features: Features) -> Estimates:
        return self.head.predict(features)

    def state(self) -> State:
        return self.head.state() | (self.head.network.state() if hasattr(self.head, "network") else {})

    def restore(self, state: State) -> None:
        self.head.restore(state)
        if "config" in state:
            self.head.network = _encoders().Network.restored(state)
