"""TF-IDF and a balanced linear SVM."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.svm import LinearSVC

from ccf.estimates import Document, Estimates, Floats, Value
from ccf.learners.base import Features, Learner, State
from ccf.text.folding import fold


class Linear(Learner):
    name = "linear"
    kinds = ("choice",)
    weights = np.zeros((0, 0))

    def encode(self, documents: Sequence[Document]) -> Features:
        hasher = HashingVectorizer(analyzer="char", ngram_range=(1, 4), n_features=2**16)
        return hasher.transform(fold(f"{title} {text}") for text, title in documents)

    def fit(self, features: Features, values: Sequence[Value], weights: Floats) -> None:
        self.weights = np.zeros((features.shape[1], len(self.labels)))
        for column, label in enumerate(self.labels):
            if 0 < (present := np.asarray(values) == label).sum() < len(values):
                svm = LinearSVC(fit_intercept=False, class_weight="balanced").fit(features, present, weights)
                self.weights[:, column] = svm.coef_[0]

    def predict(self, features: Features) -> Estimates:
        return Estimates.of_choices(self.labels, softmax(3 * (features @ self.weights), axis=1))

    def state(self) -> State:
        return {"weights": self.weights}

    def restore(self, state: State) -> None:
        self.weights = state["weights"]
