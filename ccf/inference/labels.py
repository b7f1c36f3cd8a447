"""Truth inference for single labels: Dawid-Skene, with each worker shrunk toward the crowd."""

import numpy as np
from scipy.sparse import csr_array

from ccf.estimates import Estimate, Estimates, Floats
from ccf.inference.base import Inference, Record
from ccf.kinds.base import Kind

ROUNDS = 30


def _codes(names, first=()):  # type: ignore[no-untyped-def]
    index = {name: code for code, name in enumerate(dict.fromkeys([*first, *names]))}
    return list(index), np.fromiter(map(index.__getitem__, names), np.intp, len(names))


def _softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _row(prior: Estimate, labels: list[str]) -> list[float]:
    scores = prior.scores or {prior.value: prior.confidence}
    rest = max(0, 1 - sum(scores.values())) / max(1, len(labels) - len(scores))
    return [scores.get(label, rest) + 1e-4 for label in labels]


def default(record: Record, kind: Kind) -> Inference:
    tasks, task = _codes(record.tasks)
    workers, worker = _codes(record.workers)
    labels, label = _codes(record.values, [*record.labels, *record.gold.values()])
    size = len(labels)
    if not tasks:
        return Inference([], Estimates([], np.zeros(0), [], labels, np.zeros((0, size))), np.zeros(0))
    pairs, pair = np.unique(worker * size + label, return_inverse=True)
    who, said = np.divmod(pairs, size)
    each = np.arange(len(pairs))
    matrix = csr_array((np.ones(len(task)), (task, pair)))
    by_worker = csr_array((np.ones(len(pairs)), (who, each)))
    by_label = csr_array((np.ones(len(pairs)), (said, each)), shape=(size, len(pairs)))
    gold = [row for row, name in enumerate(tasks) if name in record.gold]
    truth = np.eye(size)[[labels.index(record.gold[tasks[row]]) for row in gold]]
    counts = np.bincount(task)
    shares = np.log((np.bincount(label, 1 / counts[task], size) + 1) / (len(tasks) + size))
    hints = np.zeros((len(tasks), size))
    if rows := [row for row, name in enumerate(tasks) if name in record.priors]:
        found = np.array([_row(record.priors[tasks[row]], labels) for row in rows])
        hints[rows] = np.log(found / (found.sum(axis=0) + 1) * (len(rows) + size))
    wrong, weight = max(1, size - 1), 0.5
    logs = np.log(np.where(said[:, None] == np.arange(size), 0.75, 0.25 / wrong))
    for _ in range(ROUNDS):
        prior = _softmax(shares + weight * hints)
        posterior = _softmax(matrix @ logs + shares + weight * hints)
        posterior[gold] = truth
        spread = (prior * hints**2).sum() - ((prior * hints).sum(axis=1) ** 2).sum()
        step = (((posterior - prior) * hints).sum() + 2 * (0.5 - weight)) / (spread + 2)
        weight = float(np.clip(weight + np.clip(step, -0.25, 0.25), 0, 3))
        seen = matrix.T @ posterior
        totals, hits = by_worker @ seen, np.bincount(who, seen[each, said])
        mean = (hits.sum() + 3) / (totals.sum() + 4)
        accuracy = (hits + 4 * mean) / (totals.sum(axis=1) + 4)
        coin = np.where(np.eye(size, dtype=bool), mean, (1 - mean) / wrong)
        crowd = by_label @ seen + 10 * coin
        crowd = (crowd / crowd.sum(axis=0) + coin) / 2
        boost = accuracy / (1 - accuracy) * (1 - mean) / mean
        base = crowd[said]
        base[each, said] *= boost[who]
        base /= (1 + np.outer(boost - 1, crowd.diagonal()))[who]
        logs = np.log((seen + 10 * base) / (totals[who] + 10))
    credit = posterior[task, label]
    backed = (counts > 1) | (weight * np.ptp(hints, axis=1) > 1)
    backed[gold] = True
    credit[~backed[task]] = np.nan
    return Inference(tasks, Estimates.of_choices(labels, posterior), credit)
