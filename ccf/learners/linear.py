"""TF-IDF and word vectors, with a balanced linear SVM for each label."""

from collections.abc import Sequence
from random import Random

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from ccf.estimates import Document, Floats
from ccf.learners.base import Features, Options, State
from ccf.learners.chunks import in_chunks, sample_to_read, tokenized
from ccf.learners.classifier import Classifier
from ccf.learners.svms import Svms
from ccf.learners.terms import Terms
from ccf.learners.vectors import WordVectors, unit
from ccf.text.augmentation import altered
from ccf.text.references import References
from ccf.text.tokens import Flags, Ints

VECTOR_WEIGHT = 0.6  # beside the terms' 1
# Augmentation brings a label up to this many examples, with at most this many copies of each.
RARE = 20
MOST_COPIES = 4


class Linear(Classifier):
    name = "linear"

    def __init__(self, kind: str, labels: Sequence[str], options: Options) -> None:
        super().__init__(kind, labels, options)
        self.terms = Terms(References(options.references))
        self.vectors = WordVectors.blank()
        self.svms = Svms.blank(len(labels))

    def read(self, corpus: Sequence[Document]) -> None:
        sample = sample_to_read(corpus)
        self.terms.read(sample)
        self.vectors = WordVectors.learnt(sample)

    def encode(self, documents: Sequence[Document]) -> Features:
        # Augmentation needs the texts themselves, so with it nothing can be cached.
        return super().encode(documents) if self.options.augment else self._vectorize(documents)

    def learn(self, features: Features, targets: Flags, weights: Floats) -> None:
        if self.options.augment:
            sources, documents = _augmented(features, targets)
            features, targets, weights = self._vectorize(documents), targets[sources], weights[sources]
        self.svms = Svms.learnt(features, targets, weights)

    def score(self, features: Features) -> Floats:
        return self.svms.score(self._vectorize(features) if self.options.augment else features)

    def state(self) -> State:
        return super().state() | self.terms.state() | self.vectors.state() | self.svms.state()

    def restore(self, state: State) -> None:
        super().restore(state)
        self.terms.restore(state)
        self.vectors, self.svms = WordVectors.restored(state), Svms.restored(state)

    def _vectorize(self, documents: Sequence[Document]) -> csr_array:
        rows = []
        for chunk in in_chunks(documents):
            texts, titles = tokenized(chunk)
            meaning = csr_array(VECTOR_WEIGHT * self.vectors.embed(texts, titles))
            rows.append(unit(hstack([self.terms.weigh(chunk, texts, titles), meaning], format="csr")))
        return vstack(rows, format="csr")


def _augmented(documents: Sequence[Document], targets: Flags) -> tuple[Ints, list[Document]]:
    """The examples followed by altered copies of those with a rare label, and the row that each comes from."""
    rng = Random(0)
    rarest = np.where(targets, targets.sum(axis=0), RARE).min(axis=1)
    copied = np.arange(len(documents)).repeat(((RARE - 1) // rarest).clip(max=MOST_COPIES))
    copies = [documents[row]._replace(text=altered(documents[row].text, rng)) for row in copied.tolist()]
    return np.append(np.arange(len(documents)), copied), [*documents, *copies]
