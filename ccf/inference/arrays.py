"""The small array operations that the methods share."""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from operator import itemgetter
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ccf.estimates import Floats

Name = TypeVar("Name", bound=Hashable)
Codes: TypeAlias = NDArray[np.integer]
Mask: TypeAlias = NDArray[np.bool_]


def encode(names: Sequence[Name], known: Iterable[Name] = ()) -> tuple[list[Name], Codes]:
    """The distinct names in order of appearance, after the known ones, and each name's place among them."""
    places: dict[Name, int] = defaultdict(count().__next__)
    for name in known:
        places[name]
    # This is much of an inference's time. One `itemgetter` is a third faster than `map`, but wants two names.
    codes = itemgetter(*names)(places) if len(names) > 1 else [places[name] for name in names]
    return list(places), np.frombuffer(array("I", codes), np.int32)


def shrink(hits: Floats, trials: Floats | float, expected: Floats | float, weight: float) -> Floats:
    """A rate, as if `weight` more trials had gone as expected."""
    return (hits + weight * expected) / (trials + weight)


def softmax(scores: Floats) -> Floats:
    """Normalises over all axes but the last."""
    axes = tuple(range(scores.ndim - 1))
    odds = scores - scores.max(axis=axes)
    # Smaller odds would become subnormal numbers in the sums that follow, which are very slow.
    np.exp(np.maximum(odds, -50, out=odds), out=odds)
    odds /= odds.sum(axis=axes)
    return odds


def count_earlier(keys: Codes) -> Floats:
    """For each key, how many equal ones come before it."""
    order = np.argsort(keys, kind="stable")
    earlier = np.empty(len(keys))
    earlier[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return earlier
