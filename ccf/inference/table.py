"""Single-label answers as one sparse matrix, so that a round of EM is two matrix products.

Dense arrays have a row per label and a column per task: NumPy reduces across a few long rows far faster
than along many short ones.
"""

import numpy as np
from scipy.sparse import csr_array

from ccf.errors import InputError
from ccf.estimates import Floats
from ccf.inference.arrays import Codes, encode
from ccf.inference.base import Record

# Of one dense array. Far beyond it lies a column of free text that was taken for labels.
MOST_CELLS = 200_000_000


class Table:
    """A column of `votes` is a response: one worker giving one label. Only those that occur have a column."""

    def __init__(self, record: Record) -> None:
        self.tasks, self.task = encode(record.tasks)
        workers, worker = encode(record.workers)
        self.labels, self.label = encode(record.values, [*record.labels, *record.gold.values()])
        size = len(self.labels)
        if size * max(size, len(self.tasks), len(workers)) > MOST_CELLS:
            raise InputError(f"{size:,} different labels are too many to weigh; the method majority has no limit")

        keys = worker * size + self.label
        occurs = np.zeros(len(workers) * size, dtype=bool)
        occurs[keys] = True
        self.who, self.said = np.divmod(np.flatnonzero(occurs), size or 1)
        self.response = (np.cumsum(occurs, dtype=np.int32) - 1)[keys]
        self.votes = _ones(self.task, self.response, (len(self.tasks), len(self.who)))
        self.answers = np.bincount(self.task)  # per task

        self.is_gold = record.is_gold(self.tasks)
        _, truth = encode([record.gold[self.tasks[task]] for task in np.flatnonzero(self.is_gold)], self.labels)
        self.is_truth = truth == np.arange(size)[:, None]  # a column per gold task

        responses = np.arange(len(self.who))
        self.is_right = self.said == np.arange(size)[:, None]  # each response, if each label is the truth
        self._of_worker = _ones(self.who, responses, (len(workers), len(responses)))
        self._of_label = _ones(self.said, responses, (size, len(responses)))

    def evidence(self, weights: Floats, rows: Codes | None = None) -> Floats:
        """Sums the weights of responses into their tasks, from all the answers or from some rows."""
        votes = self.votes if rows is None else _ones(self.task[rows], self.response[rows], self.votes.shape)
        return _product(votes, weights)

    def tally(self, beliefs: Floats) -> Floats:
        """Sums the beliefs about tasks into the responses that they got."""
        return _product(self.votes.T, beliefs)

    def by_worker(self, tally: Floats) -> Floats:
        return _product(self._of_worker, tally)

    def by_label(self, tally: Floats) -> Floats:
        return _product(self._of_label, tally)


def _ones(rows: Codes, columns: Codes, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


def _product(matrix: csr_array, dense: Floats) -> Floats:
    return np.ascontiguousarray((matrix @ dense.T).T)
