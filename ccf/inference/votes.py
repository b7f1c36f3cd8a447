"""Truth inference by voting, for any kind."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ccf.estimates import Estimate, Estimates
from ccf.inference.base import Inference, Record
from ccf.kinds.base import Kind

PAPER_PASSES = 3


def majority(record: Record, kind: Kind) -> Inference:
    return _vote(record, kind, [1.0] * len(record.values))


def paper(record: Record, kind: Kind) -> Inference:
    """The main paper's vote, weighted by each worker's raw rate E / (E + F) in the task's category."""
    inference = majority(record, kind)
    categories = dict(zip(inference.tasks, inference.estimates.categories, strict=True)) | dict(record.categories)
    cells = [(worker, categories[task]) for worker, task in zip(record.workers, record.tasks, strict=True)]
    for _ in range(PAPER_PASSES):
        credits = defaultdict(list)
        for cell, credit in zip(cells, inference.credit.tolist(), strict=True):
            if not np.isnan(credit):
                credits[cell].append(credit)
        rates = {cell: sum(found) / len(found) for cell, found in credits.items()}
        inference = _vote(record, kind, [rates.get(cell, 0.5) for cell in cells])
    return inference


def _vote(record: Record, kind: Kind, weights: Sequence[float]) -> Inference:
    rows_of = defaultdict(list)
    for row, task in enumerate(record.tasks):
        rows_of[task].append(row)
    credit = np.full(len(record.values), np.nan)
    found = []
    for task, rows in rows_of.items():
        if task in record.gold:
            estimate = Estimate(record.gold[task], 1.0, kind.category(record.gold[task]))
        else:
            estimate = kind.vote([record.values[row] for row in rows], [weights[row] for row in rows])
        if task in record.gold or len(rows) > 1:
            credit[rows] = [kind.agreement(record.values[row], estimate.value) for row in rows]
        found.append(estimate)
    confidence = np.array([one.confidence for one in found])
    estimates = Estimates([one.value for one in found], confidence, [one.category for one in found])
    return Inference(list(rows_of), estimates, credit)
