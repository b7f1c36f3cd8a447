"""What the classifiers share: a score for each label, calibrated on the examples while they were held out."""

from abc import abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import asdict

import numpy as np

from ccf.estimates import Estimates, Floats, Value
from ccf.learners.base import Features, Learner, Options, State
from ccf.learners.calibration import CALIBRATIONS, Calibration, Scored
from ccf.learners.training import folds
from ccf.text.tokens import Flags

# Enough scores to fit a handful of parameters, and few enough to do it in a moment.
MOST_CALIBRATED = 500_000
LEAST_WEIGHT = 1e-3


class Classifier(Learner):
    kinds = tuple(CALIBRATIONS)

    def __init__(self, kind: str, labels: Sequence[str], options: Options) -> None:
        super().__init__(kind, labels, options)
        self.calibration: Calibration = CALIBRATIONS[kind]()
        self.shares: Floats = np.zeros((1, len(labels)), dtype=np.float32)

    @abstractmethod
    def learn(self, features: Features, targets: Flags, weights: Floats) -> None:
        """`targets` has a row per example and a column per label, which may be all true or all false."""

    @abstractmethod
    def score(self, features: Features) -> Floats:
        """A row per item and a column per label: about 1 if the item has the label, and -1 if not."""

    def fit(self, features: Features, values: Sequence[Value], weights: Floats) -> None:
        targets, weights = self._targets(values), np.asarray(weights, dtype=float).clip(min=LEAST_WEIGHT)
        held = Scored(np.full(targets.shape, -1, dtype=np.float32), np.zeros(targets.shape, dtype=np.float32))
        for seen, unseen in folds(len(targets)):
            model = copy(self)
            model.learn(features[seen], targets[seen], weights[seen])
            held.scores[unseen] = model.score(features[unseen])
            held.shares[unseen] = np.average(targets[seen], axis=0, weights=weights[seen])
        self.learn(features, targets, weights)
        self.shares = np.average(targets, axis=0, weights=weights, keepdims=True).astype(np.float32)

        rows = np.random.default_rng(0).permutation(len(targets))[: MOST_CALIBRATED // len(self.labels)]
        self.calibration = self.calibration.fitted(
            Scored(held.scores[rows], held.shares[rows]), targets[rows], weights[rows], self.options.max_labels
        )
        self.out_of_fold = self._estimates(held)

    def predict(self, features: Features) -> Estimates:
        return self._estimates(Scored(self.score(features), self.shares))

    def state(self) -> State:
        return {"calibration": asdict(self.calibration), "shares": self.shares}

    def restore(self, state: State) -> None:
        self.calibration, self.shares = CALIBRATIONS[self.kind](**state["calibration"]), state["shares"]

    def _estimates(self, scored: Scored) -> Estimates:
        return self.calibration.estimates(self.labels, scored, self.options.max_labels)

    def _targets(self, values: Sequence[Value]) -> Flags:
        columns = {label: column for column, label in enumerate(self.labels)}
        targets = np.zeros((len(values), len(columns)), dtype=bool)
        for row, value in enumerate(values):
            for label in self.calibration.labels_of(value):
                targets[row, columns[label]] = True
        return targets
