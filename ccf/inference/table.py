"""Single-label answers as one sparse matrix, so that a round of EM is two matrix products.

Dense arrays have a row per label and a column per task: NumPy reduces across a few long rows far faster
than along many short ones.
"""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ccf.errors import InputError
from ccf.estimates import Floats
from ccf.inference.arrays import Codes, Mask, encode
from ccf.inference.base import Record

# Of one dense array. Beyond it usually lies a column of free text that was taken for labels.
MOST_CELLS = 200_000_000


class Table:
    """A column of `votes` is a response: one worker giving one label. Only those that occur have a column."""

    def __init__(self, record: Record) -> None:
        self.tasks, self.task = encode(record.tasks)
        self.workers, worker = encode(record.workers)
        self.labels, self.label = encode(record.values, [*record.labels, *record.gold.values()])
        size = len(self.labels)
        self._check_room(max(len(self.tasks), len(self.workers)))

        keys = worker * size + self.label
        occurs = np.zeros(len(self.workers) * size, dtype=bool)
        occurs[keys] = True
        self.who, self.said = np.divmod(np.flatnonzero(occurs), size or 1)
        self.response = (np.cumsum(occurs, dtype=np.int32) - 1)[keys]
        self.votes = _ones(self.task, self.response, (len(self.tasks), len(self.who)))
        self.answers = np.bincount(self.task)  # per task

        self.is_gold = record.is_gold(self.tasks)
        _, truth = encode([record.gold[self.tasks[task]] for task in np.flatnonzero(self.is_gold)], self.labels)
        self.is_truth = truth == np.arange(size)[:, None]  # a column per gold task

        responses = np.arange(len(self.who))
        self._of_worker = _ones(self.who, responses, (len(self.workers), len(responses)))
        self._of_label = _ones(self.said, responses, (size, len(responses)))

    @cached_property
    def is_right(self) -> Mask:
        """Of each response, if each label is the truth."""
        return self.said == np.arange(len(self.labels))[:, None]

    @property
    def counts(self) -> Floats:
        """How often each task was given each label."""
        return self.evidence(np.ones(len(self.who), np.float32))

    def evidence(self, weights: Floats, rows: Codes | None = None) -> Floats:
        """Sums the weights of responses into their tasks, from all the answers or from some rows.

        A response has a weight for each truth, or else one weight, which goes to its own label.
        """
        votes = self.votes if rows is None else _ones(self.task[rows], self.response[rows], self.votes.shape)
        if weights.ndim == 1:
            return (votes @ self._of_label.multiply(weights).T).toarray(order="F").T
        return _product(votes, weights)

    def tally(self, beliefs: Floats) -> Floats:
        """How often each response met each truth."""
        self._check_room(len(self.who))
        return _product(self.votes.T, beliefs)

    def hits_and_errors(self, beliefs: Floats) -> tuple[Floats, Floats]:
        """How often each response was right, and how often wrong."""
        hits = np.bincount(self.response, beliefs[self.label, self.task]).astype(np.float32)
        return hits, np.maximum(self.votes.T @ beliefs.sum(axis=0) - hits, 0)

    def by_worker(self, tally: Floats) -> Floats:
        return _product(self._of_worker, tally)

    def by_label(self, tally: Floats) -> Floats:
        return _product(self._of_label, tally)

    def per_response(self, by_worker: Floats) -> Floats:
        return by_worker.take(self.who, axis=1)

    def _check_room(self, columns: int) -> None:
        if len(self.labels) * columns > MOST_CELLS:
            raise InputError(
                f"{len(self.labels):,} different labels are too many for this method; majority has no limit"
            )


def _ones(rows: Codes, columns: Codes, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


def _product(matrix: csr_array, dense: Floats) -> Floats:
    return np.ascontiguousarray((matrix @ dense.T).T)
