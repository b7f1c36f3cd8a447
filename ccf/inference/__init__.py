"""Truth inference: from many workers' answers to one result per task."""

from dataclasses import replace

from ccf.inference.base import Inference, Record
from ccf.kinds import KINDS

__all__ = ["Inference", "Record", "aggregate"]


def aggregate(record: Record, *, kind: str = "choice", method: str | None = None) -> Inference:
    """Infers each answered task's value, by the kind's default method unless another is named."""
    if record.priors and len(set(record.workers)) == 1 and record.gold.keys().isdisjoint(record.tasks):
        # Nothing could tell whether the model or the one person errs, and people expect their own answers back.
        record = replace(record, priors={})
    methods = KINDS[kind].methods
    return methods[method or next(iter(methods))](record, KINDS[kind])
