"""A round's training: one model for the pool, and a prior for each example from a model that never saw it."""

from collections.abc import Iterator, Sequence
from copy import copy

import numpy as np
from numpy.typing import NDArray

from ccf.estimates import Estimate, Floats, Value
from ccf.learners.base import Features, Learner

FOLDS = 4


def train(learner: Learner, features: Features, values: Sequence[Value], weights: Floats) -> list[Estimate]:
    """Fits the learner to at least its `fewest_examples`, and returns their out-of-fold predictions."""
    before = copy(learner)
    learner.fit(features, values, weights)
    if learner.out_of_fold is not None:
        return list(learner.out_of_fold)
    priors: dict[int, Estimate] = {}
    for seen, unseen in folds(len(values)):
        model = copy(before)
        model.fit(features[seen], [values[row] for row in seen.tolist()], weights[seen])
        priors.update(zip(unseen.tolist(), model.predict(features[unseen]), strict=True))
    return [priors[row] for row in range(len(values))]


def folds(count: int) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """The rows to learn from and those to predict, neither of them empty. Each row is predicted once."""
    numbers = np.random.default_rng(0).permutation(count) % FOLDS
    for fold in range(min(FOLDS, count) if count > 1 else 0):
        yield np.flatnonzero(numbers != fold), np.flatnonzero(numbers == fold)
