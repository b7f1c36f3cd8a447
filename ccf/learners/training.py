"""A round's training: one model for the pool, and a prior for each example from a model that never saw it."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from ccf.estimates import Estimate, Floats, Value
from ccf.learners.base import Features, Learner

FOLDS = 4
FEWEST_EXAMPLES = 8


def train(learner: Learner, features: Features, values: Sequence[Value], weights: Floats) -> list[Estimate]:
    """Fits the learner to at least `FEWEST_EXAMPLES` examples, and returns their out-of-fold predictions."""
    folds = np.random.default_rng(0).permutation(len(values)) % FOLDS
    priors: dict[int, Estimate] = {}
    for fold in range(FOLDS):
        seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        model = copy(learner)
        model.fit(features[seen], [values[row] for row in seen.tolist()], weights[seen])
        priors.update(zip(unseen.tolist(), model.predict(features[unseen]), strict=True))
    learner.fit(features, values, weights)
    return [priors[row] for row in range(len(values))]
