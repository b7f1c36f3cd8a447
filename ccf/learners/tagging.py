"""What the taggers share: from documents to tokens, and from tagged tokens to estimates."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ccf.estimates import Document, Estimates, Floats, Value
from ccf.learners.base import Features, Learner, Options, State
from ccf.learners.lattice import Lattice
from ccf.text.tags import SCHEMES, Chunks
from ccf.text.tokens import Flags, Ints, Tokens, split

# Tokens tagged at once: enough to keep NumPy busy, few enough to keep memory flat.
BATCH = 30_000
# F1 is best when a chunk is kept at a chance of about half the F1 (Lipton et al. 2014), so well under one half.
LEAST_CHANCE = 0.35
MOST_HELD_OUT = 300


class Tagging(NamedTuple):
    chunks: Chunks  # apart and in order
    chances: Floats  # of each chunk
    log_chances: Floats  # a term for each token, which add up to the log chance of its text's whole value

    @classmethod
    def of_lattice(cls, lattice: Lattice, count: int) -> "Tagging":
        chunks, chances = lattice.chunks(LEAST_CHANCE)
        return cls(chunks, chances, lattice.log_chances(chunks.tags(count)))


class Calibration(NamedTuple):
    """Platt scaling of a text's doubt, which is minus the log of its chance, and so adds up over its tokens."""

    shift: float = 0.0
    slope: float = 1.0

    @classmethod
    def fitted(cls, chances: Floats, right: Flags, weights: Floats) -> "Calibration":
        doubts = -np.log(chances.clip(min=1e-300))

        def loss(guess: Floats) -> float:
            confidence = cls(*guess).confidence(doubts).clip(1e-9, 1 - 1e-9)
            # The prior keeps a handful of examples from moving it far.
            prior = guess[0] ** 2 / 2 + 4 * (guess[1] - 1) ** 2
            return float(prior - weights @ np.log(np.where(right, confidence, 1 - confidence)))

        return cls(*minimize(loss, cls(), bounds=[(-5, 5), (0.2, 2)], tol=1e-4).x.tolist())

    def confidence(self, doubts: Floats) -> Floats:
        return np.exp(-np.exp(self.shift) * doubts.clip(min=1e-5) ** self.slope)


class Tagger(Learner):
    """Learns spans or words as a tag per token."""

    refits = True  # on all the examples, once those held out have calibrated the confidence

    def __init__(self, kind: str, labels: Sequence[str], options: Options) -> None:
        super().__init__(kind, labels, options)
        self.scheme = SCHEMES[kind](labels)
        self.grammar = self.scheme.grammar
        self.calibration = Calibration()

    @abstractmethod
    def learn(self, tokens: Tokens, tags: Ints, weights: Floats) -> None:
        """There is a tag and a weight for each token."""

    @abstractmethod
    def tag(self, tokens: Tokens) -> Tagging: ...

    def encode(self, documents: Sequence[Document]) -> Features:
        return np.fromiter((split(document.text) for document in documents), dtype=object, count=len(documents))

    def fit(self, features: Features, values: Sequence[Value], weights: Floats) -> None:
        seen, held = hold_out(len(values), share=0.2 if self.refits else 0.1)
        self._learn_from(features[seen], [values[row] for row in seen], weights[seen])
        self.calibration = Calibration()
        if len(held):
            trial = self.predict(features[held])
            right = np.array([value == values[row] for value, row in zip(trial.values, held, strict=True)])
            self.calibration = Calibration.fitted(trial.confidence, right, weights[held])
            if self.refits:
                self._learn_from(features, values, weights)

    def predict(self, features: Features) -> Estimates:
        values: list[Value] = []
        doubts: list[float] = []
        categories: list[str] = []
        for batch in batches(np.fromiter(map(len, features), dtype=np.intp), BATCH):
            tokens = Tokens.of_split(features[batch])
            tagging = self.tag(tokens) if len(tokens) else Tagging(Chunks.of_rows([]), np.empty(0), np.empty(0))
            values += self.scheme.values(tokens, tagging.chunks)
            doubts += np.bincount(tokens.owners, -tagging.log_chances, len(batch)).tolist()
            categories += self._categories(tokens, tagging)
        return Estimates(values, self.calibration.confidence(np.array(doubts)), categories)

    def state(self) -> State:
        return {"calibration": list(self.calibration)}

    def restore(self, state: State) -> None:
        self.calibration = Calibration(*state["calibration"])

    def _learn_from(self, features: Features, values: Sequence[Value], weights: Floats) -> None:
        tokens = Tokens.of_split(features)
        self.learn(tokens, self.scheme.tags(tokens, values), weights[tokens.owners].astype(np.float32))

    def _categories(self, tokens: Tokens, tagging: Tagging) -> list[str]:
        """The label of each text's least certain chunk."""
        chunks = tagging.chunks.take(np.argsort(-tagging.chances, kind="stable"))
        weakest = dict(zip(tokens.owners[chunks.first].tolist(), chunks.label.tolist(), strict=True))
        return [self.scheme.labels[weakest[text]] if text in weakest else "" for text in range(len(tokens.texts))]


def hold_out(count: int, share: float) -> tuple[Ints, Ints]:
    """The examples to learn from, and those to calibrate on."""
    held, seen = np.split(np.random.default_rng(0).permutation(count), [min(int(share * count), MOST_HELD_OUT)])
    return np.sort(seen), held


def batches(lengths: Ints, size: int) -> list[Ints]:
    """Consecutive indices, in groups whose lengths add up to about `size`."""
    return np.split(np.arange(len(lengths)), np.flatnonzero(np.diff(lengths.cumsum() // size)) + 1)
