"""The main paper's classifier: word2vec, and the k nearest examples weighted by a Gaussian of their distance."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.neighbors import NearestNeighbors

from ccf.estimates import Document, Floats
from ccf.learners.base import Features, Options, State
from ccf.learners.chunks import in_chunks, sample_to_read, tokenized
from ccf.learners.classifier import Classifier
from ccf.learners.vectors import WordVectors
from ccf.text.tokens import Flags

NEIGHBOURS = 30
WIDTH = 0.25  # the Gaussian's, between vectors of length 1


class Knn(Classifier):
    name = "knn"

    def __init__(self, kind: str, labels: Sequence[str], options: Options) -> None:
        super().__init__(kind, labels, options)
        self.vectors = WordVectors.blank()
        self.examples: Floats = np.empty((0, 0), dtype=np.float32)
        self.targets: Flags = np.empty((0, len(labels)), dtype=bool)
        self.weights: Floats = np.empty(0)

    def read(self, corpus: Sequence[Document]) -> None:
        self.vectors = WordVectors.learnt(sample_to_read(corpus))

    def encode(self, documents: Sequence[Document]) -> Features:
        return np.vstack([self.vectors.embed(*tokenized(chunk)) for chunk in in_chunks(documents)])

    def learn(self, features: Features, targets: Flags, weights: Floats) -> None:
        # An example of a rare label counts for more, or the common labels would win every vote.
        rarest = np.where(targets, weights @ targets, weights.sum()).min(axis=1)
        self.examples, self.targets, self.weights = features, targets, weights / np.sqrt(rarest)

    def score(self, features: Features) -> Floats:
        if not len(features):
            return np.empty((0, len(self.labels)), dtype=np.float32)
        count = min(NEIGHBOURS, len(self.examples))
        distances, nearest = NearestNeighbors(algorithm="brute").fit(self.examples).kneighbors(features, count)
        votes = np.exp(-(distances**2) / (2 * WIDTH**2)) * self.weights[nearest]
        votes /= votes.sum(axis=1, keepdims=True)
        starts = np.arange(len(features) + 1) * count
        ballots = csr_array((votes.ravel(), nearest.ravel(), starts), shape=(len(features), len(self.examples)))
        # The root tells a few votes from none, which matters more than the gap between many and most.
        return (2 * np.sqrt(ballots @ self.targets) - 1).astype(np.float32)

    def state(self) -> State:
        learnt = {"examples": self.examples, "targets": self.targets, "weights": self.weights}
        return super().state() | self.vectors.state() | learnt

    def restore(self, state: State) -> None:
        super().restore(state)
        self.vectors = WordVectors.restored(state)
        self.examples, self.targets, self.weights = state["examples"], state["targets"], state["weights"]
