"""A linear SVM for each label against the rest, over those few of the hashed columns that the examples use."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from sklearn.svm import LinearSVC

from ccf.estimates import Floats
from ccf.learners.base import State
from ccf.text.tokens import Flags, Ints

COST = 2.0  # the SVM's C
# Columns times labels. Beyond it the rarest columns are dropped, so that hundreds of labels fit into 100 MB.
MOST_COEFFICIENTS = 25_000_000


@dataclass(frozen=True)
class Svms:
    columns: Ints  # sorted
    coefficients: Floats  # a row of zeros for every other column, then a row for each of these
    intercepts: Floats

    @classmethod
    def blank(cls, labels: int) -> "Svms":
        return cls(np.empty(0, dtype=np.int32), np.zeros((1, labels), "f"), np.full(labels, -1, "f"))

    @classmethod
    def learnt(cls, features: csr_array, targets: Flags, weights: Floats) -> "Svms":
        labels = targets.shape[1]
        columns = _used_columns(features, MOST_COEFFICIENTS // labels)
        svms = cls(columns, np.zeros((len(columns) + 1, labels), "f"), np.where(targets[0], 1, -1).astype("f"))
        examples = svms._narrowed(features).astype(float)
        examples.data[examples.indices == 0] = 0
        varying = np.flatnonzero(targets.any(axis=0) & ~targets.all(axis=0))
        if len(varying) > 2 and (targets.sum(axis=1) == 1).all():  # one call then fits them all, several times faster
            svms.coefficients[:, varying], svms.intercepts[varying] = _fit(examples, targets.argmax(axis=1), weights)
        else:
            for label in varying.reshape(-1, 1):
                svms.coefficients[:, label], svms.intercepts[label] = _fit(examples, targets[:, label[0]], weights)
        return svms

    @classmethod
    def restored(cls, state: State) -> "Svms":
        # SciPy checks no index, so a damaged file could make it read outside the array.
        if state["coefficients"].shape != (len(state["columns"]) + 1, len(state["intercepts"])):
            raise ValueError("the coefficients do not match the columns")
        return cls(state["columns"], state["coefficients"], state["intercepts"])

    def state(self) -> State:
        return {"columns": self.columns, "coefficients": self.coefficients, "intercepts": self.intercepts}

    def score(self, features: csr_array) -> Floats:
        return self._narrowed(features) @ self.coefficients + self.intercepts

    @cached_property
    def _rows(self) -> Ints:
        """Each column's row of coefficients. It ends with a 0 for all the columns beyond."""
        rows = np.zeros(self.columns.max(initial=0) + 2, dtype=np.int32)
        rows[self.columns] = np.arange(1, len(self.columns) + 1)
        return rows

    def _narrowed(self, features: csr_array) -> csr_array:
        return csr_array(
            (features.data, self._rows.take(features.indices, mode="clip"), features.indptr.astype(np.int32)),
            shape=(features.shape[0], len(self.coefficients)),
        )


def _used_columns(features: csr_array, most: int) -> Ints:
    uses = np.bincount(features.indices)
    columns = np.flatnonzero(uses > 0).astype(np.int32)
    return columns if len(columns) <= most else np.sort(columns[np.argpartition(-uses[columns], most)[:most]])


def _fit(examples: csr_array, classes: np.ndarray, weights: Floats) -> tuple[Floats, Floats]:
    # A finer tolerance takes longer and scores no better.
    svm = LinearSVC(C=COST, class_weight="balanced", dual=True, tol=0.5, max_iter=100, random_state=0)
    # It warns of slow convergence, and of more labels than seems right for so few examples. Early rounds have both.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        svm.fit(examples, classes, weights)
    return svm.coef_.T, svm.intercept_
