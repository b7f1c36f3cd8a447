from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from ccf.estimates import Document, Estimate, Estimates, Floats, Value

if TYPE_CHECKING:
    from ccf.kinds.base import Kind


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


@dataclass
class Inference:
    tasks: Sequence[str]  # those with an answer, in the order of their first one
    estimates: Estimates
    # Per answer, how right it was, from 0 to 1. NaN where nothing but the answer itself speaks for it.
    credit: Floats


class Method(Protocol):
    def __call__(self, record: Record, kind: "Kind") -> Inference: ...
