"""A threshold of confidence above which a model's labels have a promised precision, from a random audit sample.

Each threshold is a hypothesis, "the precision above it is too low", which an exact binomial test may reject. They are
tested from the highest down by the fallback procedure: a few start with a share of the allowed error, and one that
passes hands all it has to the next. Thresholds and shares are fixed before the sample is seen, so nothing is assumed
of the model: a badly calibrated one only has fewer labels accepted.
"""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from ccf.estimates import Floats

ERROR = 0.05  # the chance that any of a question's certificates is wrong
# Each look's share of it. Most questions take three at most; later ones share what is left, however many they are.
FIRST_LOOKS = (0.5, 0.25, 0.125)
# A first sample holds this many wrong labels if the model only just has the precision.
ERRORS_AUDITED = 25
# A threshold's doubt, 1 - confidence, is the allowed share of wrong labels times a power of this.
STEP = 2**0.25
# The powers at which testing starts afresh, each with its share of the look's error. The last means threshold 0.
STARTS = {-8: 0.05, -4: 0.45, 0: 0.3, 4: 0.1, 8: 0.05, 1000: 0.05}
# Beyond this many times the sample, a model needs training and not more auditing.
MOST_GROWTH = 20


class Certificate(NamedTuple):
    threshold: float | None  # labels with this confidence or more are accepted; None if nothing is certified
    audited: int
    # These three are of the audit items at or above the threshold or, with none, above the one that came nearest.
    above: int
    right: int
    lower_bound: float
    # With no threshold: how much larger a sample might pass at the next look. None if the model must improve first.
    more: int | None


class _Test(NamedTuple):
    lower_bound: float
    threshold: float
    above: float
    right: float


def certify(confidence: ArrayLike, right: ArrayLike, precision: float, look: int = 1) -> Certificate:
    """Takes the model's confidence on each audit item, and whether its whole value was right.

    `look` counts a question's trials from 1. A sample may serve several, but its own verdicts must have no say in the
    model or in the sample's size: to act on `more`, draw a fresh one.
    """
    confidence, right = np.asarray(confidence, dtype=float), np.asarray(right, dtype=bool)
    if confidence.shape != right.shape or not 0 < precision < 1 or look < 1:
        raise ValueError("expected a verdict for each confidence, a precision between 0 and 1, and a look from 1")
    accepted = confidence >= _plan(precision)[0][:, None]
    counts = np.column_stack([accepted.sum(axis=1), (accepted & right).sum(axis=1)])
    test = _best_test(counts, precision, look)
    passed = test.lower_bound >= precision
    return Certificate(
        threshold=test.threshold if passed else None,
        audited=len(right),
        above=int(test.above),
        right=int(test.right),
        lower_bound=test.lower_bound,
        more=0 if passed else _more(counts, len(right), precision, look + 1),
    )


def audit_size(precision: float) -> int:
    """A sample on which a model that is clearly good enough has most of what it deserves accepted."""
    return ceil(round(ERRORS_AUDITED / (1 - precision), 6))


def interval(right: int, total: int) -> tuple[float, float]:
    """The exact 95% interval of a precision (Clopper and Pearson)."""
    if not 0 <= right <= total:
        raise ValueError(f"{right} of {total} cannot be right")
    return _lower_bound(right, total, ERROR / 2), 1 - _lower_bound(total - right, total, ERROR / 2)


def look_error(look: int) -> float:
    """These add up to `ERROR` over all looks."""
    first = len(FIRST_LOOKS)
    if look <= first:
        return ERROR * FIRST_LOOKS[look - 1]
    return ERROR * (1 - sum(FIRST_LOOKS)) * first / (look * (look - 1))


def _plan(precision: float) -> tuple[Floats, Sequence[float]]:
    """The thresholds from the highest down to 0, and the share of the error that each starts with."""
    last = ceil(np.log(1 / (1 - precision)) / np.log(STEP))
    powers = np.arange(min(min(STARTS), last), last + 1)
    shares = np.zeros(len(powers))
    np.add.at(shares, np.minimum(list(STARTS), last) - powers[0], list(STARTS.values()))
    return (1 - (1 - precision) * STEP**powers).round(6).clip(min=0), shares.tolist()


def _best_test(counts: Floats, precision: float, look: int) -> _Test:
    """The lowest threshold that passes, or else the one that came nearest."""
    tests, error = [], 0.0
    for threshold, share, (above, right) in zip(*_plan(precision), counts.tolist(), strict=True):
        error += share * look_error(look)
        tests.append(_Test(_lower_bound(right, above, error), float(threshold), above, right))
        if tests[-1].lower_bound < precision:
            error = 0.0
    return next((test for test in reversed(tests) if test.lower_bound >= precision), max(tests))


def _more(counts: Floats, audited: int, precision: float, look: int) -> int | None:
    """Supposes that a larger sample would show the same rates."""
    if not audited:
        return audit_size(precision)
    most = MOST_GROWTH * max(audited, audit_size(precision))
    sizes = np.geomspace(audited + 1, most, 100).round().astype(int).tolist()
    enough = (size for size in sizes if _best_test(counts * size / audited, precision, look).lower_bound >= precision)
    return next((size - audited for size in enough), None)


def _lower_bound(right: float, total: float, error: float) -> float:
    return float(betaincinv(right, total - right + 1, error)) if right else 0.0
