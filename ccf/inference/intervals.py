"""Figures with 95% intervals. They come from formulas, so the same answers always give the same interval."""

from collections.abc import Sequence
from math import sqrt
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

Z = 1.96


class Figure(TypedDict):
    value: float
    low: float
    high: float


def share(value: float, influence: ArrayLike) -> Figure:
    """Wilson's interval, for as many independent trials as the variance is worth (Kish's effective sample size).

    `influence` has, for each independent unit, how far it moves the value.
    """
    pulls = np.asarray(influence, float)
    units, spread = len(pulls), value * (1 - value)
    variance = float(pulls @ pulls) * units / max(1, units - 1)
    # Units that happen to be all alike show no variance, which must not pass for certainty.
    trials = min(spread / variance, units**2) if min(spread, variance) > 1e-15 else units
    centre, scale = value + Z**2 / (2 * trials), 1 + Z**2 / trials
    reach = Z * sqrt(max(0, spread) / trials + (Z / (2 * trials)) ** 2)
    return Figure(
        value=value, low=min(value, max(0, (centre - reach) / scale)), high=max(value, min(1, (centre + reach) / scale))
    )


def ratio(parts: ArrayLike, wholes: ArrayLike) -> Figure | None:
    """The sum of the parts as a share of the sum of the wholes, given one of each per independent unit."""
    part, whole = np.asarray(parts, float), np.asarray(wholes, float)
    if not (total := whole.sum()):
        return None
    value = min(1.0, float(part.sum() / total))
    return share(value, ((part - value * whole) / total)[whole > 0])


def paired(differences: Sequence[float]) -> Figure | None:
    """The mean of differences between -1 and 1."""
    if (count := len(differences)) < 2:
        return None
    # As if one more had gone wholly one way or the other, since a few ties do not prove two things equal.
    variance = (float(np.var(differences)) * count + 1) / (count - 1) / count
    found = _around(float(np.mean(differences)), variance, count - 1)
    return Figure(value=found["value"], low=max(-1, found["low"]), high=min(1, found["high"]))


def unpaired(first: Sequence[float], second: Sequence[float], least_error: float = 0) -> Figure | None:
    """How far the first mean lies above the second, with the smaller sample's degrees of freedom."""
    if (fewest := min(len(first), len(second))) < 2:
        return None
    variance = sum(float(np.var(sample, ddof=1)) / len(sample) for sample in (first, second))
    return _around(float(np.mean(first) - np.mean(second)), max(variance, least_error**2), fewest - 1)


def _around(value: float, variance: float, freedom: int) -> Figure:
    reach = float(stdtrit(freedom, 0.975)) * sqrt(variance)
    return Figure(value=value, low=value - reach, high=value + reach)
