"""What the taggers share: from documents to tokens, and from tagged tokens to estimates."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ccf.estimates import Document, Estimates, Floats, Value
from ccf.learners.base import Features, Learner, Options
from ccf.learners.lattice import Lattice
from ccf.text.tags import SCHEMES, Chunks
from ccf.text.tokens import Ints, Tokens, split

# Tokens tagged at once: enough to keep NumPy busy, few enough to keep memory flat.
BATCH = 30_000
# F1 is best when a chunk is kept at a chance of about half the F1 (Lipton et al. 2014), so well under one half.
LEAST_CHANCE = 0.35


class Tagging(NamedTuple):
    chunks: Chunks  # apart and in order
    chances: Floats  # of each chunk
    log_chances: Floats  # a term for each token, which add up to the log chance of its text's whole value

    @classmethod
    def of_lattice(cls, lattice: Lattice, count: int) -> "Tagging":
        chunks, chances = lattice.chunks(LEAST_CHANCE)
        return cls(chunks, chances, lattice.log_chances(chunks.tags(count)))


class Tagger(Learner):
    """Learns spans or words as a tag per token."""

    def __init__(self, kind: str, labels: Sequence[str], options: Options) -> None:
        super().__init__(kind, labels, options)
        self.scheme = SCHEMES[kind](labels)
        self.grammar = self.scheme.grammar

    @abstractmethod
    def learn(self, tokens: Tokens, tags: Ints, weights: Floats) -> None:
        """There is a tag and a weight for each token."""

    @abstractmethod
    def tag(self, tokens: Tokens) -> Tagging: ...

    def encode(self, documents: Sequence[Document]) -> Features:
        return np.fromiter((split(document.text) for document in documents), dtype=object, count=len(documents))

    def fit(self, features: Features, values: Sequence[Value], weights: Floats) -> None:
        tokens = Tokens.of_split(features)
        self.learn(tokens, self.scheme.tags(tokens, values), weights[tokens.owners].astype(np.float32))

    def predict(self, features: Features) -> Estimates:
        values: list[Value] = []
        confidence: list[float] = []
        categories: list[str] = []
        batches = np.fromiter(map(len, features), dtype=np.intp).cumsum() // BATCH
        for batch in np.split(features, np.flatnonzero(np.diff(batches)) + 1):
            tokens = Tokens.of_split(batch)
            tagging = self.tag(tokens) if len(tokens) else Tagging(Chunks.of_rows([]), np.empty(0), np.empty(0))
            values += self.scheme.values(tokens, tagging.chunks)
            confidence += np.exp(np.bincount(tokens.owners, tagging.log_chances, len(batch))).tolist()
            categories += self._categories(tokens, tagging)
        return Estimates(values, np.minimum(confidence, 1), categories)

    def _categories(self, tokens: Tokens, tagging: Tagging) -> list[str]:
        """The label of each text's least certain chunk."""
        chunks = tagging.chunks.take(np.argsort(-tagging.chances, kind="stable"))
        weakest = dict(zip(tokens.owners[chunks.first].tolist(), chunks.label.tolist(), strict=True))
        return [self.scheme.labels[weakest[text]] if text in weakest else "" for text in range(len(tokens.texts))]
