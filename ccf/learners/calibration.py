"""From a classifier's scores to values and probabilities, fitted on scores that were made out of fold.

Each fit has a handful of parameters and a prior on them, so that it holds for eight examples as for thousands.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax, logit

from ccf.estimates import Estimates, Floats, Value
from ccf.text.tokens import Flags

# A label that the model can hardly find would otherwise be given to nearly every item.
LOWEST_THRESHOLD = 0.07
# No chance is quite 0 or 1: truth inference takes its logarithm.
LEAST = 1e-6


class Scored(NamedTuple):
    scores: Floats  # a row per item, a column per label: about 1 if it has the label, and -1 if not
    shares: Floats  # of each label among the examples behind those scores: a row per item, or one for all


@dataclass(frozen=True)
class OneLabel:
    """A softmax of each label's score, how common it is, and whether it was seen at all."""

    factors: Sequence[float] = (2.5, 0.0, 0.0)
    examples: int = 0

    @staticmethod
    def labels_of(value: Value) -> Sequence[str]:
        return [value]

    @classmethod
    def fitted(cls, scored: Scored, targets: Flags, weights: Floats, most: int | None) -> "OneLabel":
        clues = cls._clues(scored)

        def likelihood(logits: Floats) -> tuple[float, Floats]:
            logs = log_softmax(logits, axis=1)
            return weights @ logs[targets], weights[:, None] * (targets - np.exp(logs))

        return cls(_regress(clues, likelihood, cls.factors, spreads=(1.5, 0.3, 1)), len(targets))

    def estimates(self, labels: Sequence[str], scored: Scored, most: int | None) -> Estimates:
        chances = _combine(self.factors, self._clues(scored))
        chances -= chances.max(axis=1, keepdims=True)
        np.exp(chances, out=chances)
        # Laplace's rule: n examples cannot rule out a surprise in every n + 2.
        surprise = max(1 / (self.examples + 2), LEAST)
        chances *= (1 - surprise) / chances.sum(axis=1, keepdims=True)
        return Estimates.of_choices(labels, chances + surprise / len(labels))

    @staticmethod
    def _clues(scored: Scored) -> list[Floats]:
        return [scored.scores, _commonness(scored.shares), (scored.shares == 0).astype(scored.scores.dtype)]


@dataclass(frozen=True)
class LabelSet:
    """A sigmoid and a threshold for each label's chance, and a second sigmoid for the whole set's."""

    factors: Sequence[float] = (3.0, 0.0, 0.0, 0.0)
    thresholds: Sequence[float] = (0.5,)
    fewest: int = 0
    whole: Sequence[float] = (1.0, 0.0)

    @staticmethod
    def labels_of(value: Value) -> Sequence[str]:
        return value

    @classmethod
    def fitted(cls, scored: Scored, targets: Flags, weights: Floats, most: int | None) -> "LabelSet":
        rough = cls(_logistic(cls._clues(scored), targets, weights[:, None], cls.factors, spreads=(1.5, 0.5, 1, 1.5)))
        chances = rough._chances(scored)
        # Where nearly every example has a label, the best one is a better guess than none.
        rough = replace(rough, thresholds=_thresholds(chances), fewest=int(targets.any(axis=1).mean() > 0.95))
        chosen = rough._chosen(chances, scored.shares, most)
        right = (chosen == targets).all(axis=1)
        return replace(rough, whole=_logistic(cls._whole_clues(chosen, chances), right, weights, cls.whole, (0.3, 1)))

    def estimates(self, labels: Sequence[str], scored: Scored, most: int | None) -> Estimates:
        chances = self._chances(scored)
        chosen = self._chosen(chances, scored.shares, most)
        values: list[list[str]] = [[] for _ in chosen]
        in_order = np.argsort(labels)
        rows, columns = chosen[:, in_order].nonzero()
        for row, column in zip(rows.tolist(), in_order[columns].tolist(), strict=True):
            values[row].append(labels[column])
        best = np.asarray(labels, dtype=object)[(chances * chosen).argmax(axis=1)]
        confidence = expit(_combine(self.whole, self._whole_clues(chosen, chances)))
        return Estimates(values, confidence, np.where(chosen.any(axis=1), best, "").tolist(), labels, chances)

    def _chances(self, scored: Scored) -> Floats:
        return expit(_combine(self.factors, self._clues(scored))).clip(LEAST, 1 - LEAST)

    def _chosen(self, chances: Floats, shares: Floats, most: int | None) -> Flags:
        chances = np.where(shares > 0, chances, 0)  # a label with no example is never given
        chosen = chances > self.thresholds
        if self.fewest:
            empty = np.flatnonzero(~chosen.any(axis=1))
            chosen[empty, chances[empty].argmax(axis=1)] = True
        if most:
            np.put_along_axis(chosen, np.argsort(-chances * chosen, axis=1)[:, most:], False, axis=1)
        return chosen

    @staticmethod
    def _clues(scored: Scored) -> list[Floats]:
        scores, shares = scored
        return [scores, _commonness(shares), scores - scores.max(axis=1, keepdims=True), np.ones_like(shares)]

    @staticmethod
    def _whole_clues(chosen: Flags, chances: Floats) -> list[Floats]:
        if_independent = np.where(chosen, chances, 1 - chances).prod(axis=1)
        return [logit(if_independent.clip(LEAST, 1 - LEAST)), np.ones(len(chosen))]


Calibration: TypeAlias = OneLabel | LabelSet
CALIBRATIONS: dict[str, type[Calibration]] = {"choice": OneLabel, "multi": LabelSet}


def _commonness(shares: Floats) -> Floats:
    return np.log(shares + 0.05 / shares.shape[1])


def _thresholds(chances: Floats) -> list[float]:
    """A label's F1 is highest when it is given at a chance of half that F1 (Lipton et al. 2014).

    The F1 is the one to be expected from the chances. A rare label's few examples would give a much noisier one.
    """
    hits = np.sort(chances, axis=0)[::-1].cumsum(axis=0)
    f1 = 2 * hits / (np.arange(1, len(hits) + 1)[:, None] + hits[-1])
    return (f1.max(axis=0) / 2).clip(min=LOWEST_THRESHOLD).tolist()


def _combine(factors: Sequence[float], clues: Sequence[Floats]) -> Floats:
    total = factors[0] * clues[0]
    for factor, clue in zip(factors[1:], clues[1:], strict=True):
        total += factor * clue
    return total


def _logistic(
    clues: Sequence[Floats], targets: Flags, weights: Floats, usual: Sequence[float], spreads: Sequence[float]
) -> list[float]:
    def likelihood(logits: Floats) -> tuple[float, Floats]:
        return (weights * log_expit(np.where(targets, logits, -logits))).sum(), weights * (targets - expit(logits))

    return _regress(clues, likelihood, usual, spreads)


def _regress(
    clues: Sequence[Floats],
    likelihood: Callable[[Floats], tuple[float, Floats]],
    usual: Sequence[float],
    spreads: Sequence[float],
) -> list[float]:
    """The likeliest factors of the clues, under a normal prior. `likelihood` gives its log, and that log's gradient."""
    stacked = np.stack(np.broadcast_arrays(*clues), dtype=float)

    def loss(factors: Floats) -> tuple[float, Floats]:
        log, gradient = likelihood(np.tensordot(factors, stacked, 1))
        strain = (factors - usual) / spreads
        return strain @ strain / 2 - log, strain / spreads - np.tensordot(stacked, gradient, gradient.ndim)

    # The first factor stays positive, so that even a model no better than chance keeps its ranking.
    bounds = [(0.05, None), *[(None, None)] * (len(usual) - 1)]
    return minimize(loss, usual, jac=True, bounds=bounds, tol=1e-6).x.tolist()
