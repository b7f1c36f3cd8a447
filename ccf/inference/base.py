from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from ccf.estimates import Document, Estimate, Estimates, Floats, Value
from ccf.inference.arrays import Mask

if TYPE_CHECKING:
    from ccf.kinds.base import Kind

# How much a task teaches about its worker when nothing checks their answer: little but which labels they like to give.
LONE_WEIGHT = 0.1


@dataclass
class Record:
    """A question's answers in columns, oldest first, and all else that is known about its tasks."""

    tasks: Sequence[str]
    workers: Sequence[str]
    values: Sequence[Value]
    labels: Sequence[str] = ()  # those in the answers and the gold, if not given
    gold: Mapping[str, Value] = field(default_factory=dict)  # expert decisions too
    documents: Mapping[str, Document] = field(default_factory=dict)
    priors: Mapping[str, Estimate] = field(default_factory=dict)  # from a model that never saw the task's answers
    categories: Mapping[str, str] = field(default_factory=dict)

    def is_gold(self, tasks: Sequence[str]) -> Mask:
        if not self.gold:
            return np.zeros(len(tasks), bool)
        return np.fromiter(map(self.gold.__contains__, tasks), bool, len(tasks))


class Calibration(NamedTuple):
    """How confidence fared on gold tasks that were inferred as if they were ordinary ones."""

    tasks: int
    accuracy: float
    # The mean gap between confidence and accuracy, before and after `power` corrects it.
    raw_error: float
    error: float
    power: float


@dataclass
class Inference:
    tasks: Sequence[str]  # those with an answer, in the order of their first one
    estimates: Estimates
    # Per answer, how right it was, from 0 to 1. NaN where nothing but the answer itself speaks for it.
    credit: Floats
    calibration: Calibration | None = None  # if there is enough gold, and the method is not a plain vote


class Method(Protocol):
    def __call__(self, record: Record, kind: "Kind") -> Inference: ...
