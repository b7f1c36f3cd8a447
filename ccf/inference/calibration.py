"""Makes confidence mean what it says, on gold tasks that are inferred as if they were ordinary ones."""

from collections.abc import Callable, Iterator

import numpy as np

from ccf.estimates import Floats
from ccf.inference.arrays import Codes, Mask
from ccf.inference.base import Calibration

FEWEST_GOLD = 10
FOLDS = 4
DRAWS = 3  # of answers, for each gold task
POWERS = np.geomspace(1 / 8, 8, 61)
STIFFNESS = 2  # the precision of the prior on the log of the power
BINS = 10


def rehearsals(task: Codes, is_gold: Mask) -> Iterator[tuple[Codes, list[Codes]]]:
    """For each fold of the gold: its tasks, and a few draws of the rows of their answers.

    Everybody answers a gold task, which makes it easy. So a draw keeps only as many of its answers as a random
    ordinary task has.
    """
    gold = np.flatnonzero(is_gold)
    if len(gold) < FEWEST_GOLD:
        return
    rng = np.random.default_rng(0)
    answers = np.bincount(task)
    usual = answers if is_gold.all() else answers[~is_gold]
    for fold in range(FOLDS):
        hidden = gold[fold::FOLDS]
        rows = np.flatnonzero(np.isin(task, hidden))
        draws: list[Codes] = []
        for _ in range(DRAWS):
            shuffled = rows[np.lexsort((rng.random(len(rows)), task[rows]))]
            place = np.searchsorted(hidden, task[shuffled])
            rank = np.arange(len(rows)) - np.searchsorted(place, place)
            draws.append(shuffled[rank < rng.choice(usual, len(hidden))[place]])
        yield hidden, draws


def calibrate(confidence_at: Callable[[float], Floats], right: Mask) -> Calibration:
    """Finds the power under which the rehearsed results' confidence best foretells which are right."""

    def loss(power: float) -> float:
        confidence = confidence_at(power)
        surprise = -np.log(np.where(right, confidence, 1 - confidence) + 1e-4).sum() / DRAWS
        return surprise + STIFFNESS * np.log(power) ** 2 / 2

    power = float(min(POWERS, key=loss))
    raw_error, error = (calibration_error(confidence_at(each), right) for each in (1.0, power))
    return Calibration(len(right) // DRAWS, float(right.mean()), raw_error, error, power)


def calibration_error(confidence: Floats, right: Mask) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width."""
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))
