"""Truth inference for label sets."""

import numpy as np

from ccf.estimates import Estimates
from ccf.inference.arrays import encode
from ccf.inference.base import Inference, Record
from ccf.inference.marks import Candidates, Rules, judge
from ccf.kinds.base import Kind


def auto(record: Record, kind: Kind) -> Inference:
    rules = Rules(
        marks=lambda task, value: kind.marks(value),
        traits=lambda task, mark: mark,
        room=lambda sizes: np.full(len(sizes), len(labels)),
        choose=lambda candidates, chances: chances > 0.5,
    )
    candidates = Candidates(record, rules)
    labels, label = encode([mark[-1] for mark in candidates.marks], record.labels)
    verdicts = judge(candidates, rules)

    probabilities = np.zeros((len(candidates.tasks), len(labels)))
    probabilities[candidates.task, label] = verdicts.chances
    values: list[list[str]] = [[] for _ in candidates.tasks]
    for task, code in zip(candidates.task[verdicts.kept].tolist(), label[verdicts.kept].tolist(), strict=True):
        values[task].append(labels[code])
    categories = [labels[row.argmax()] if value else "" for value, row in zip(values, probabilities, strict=True)]
    estimates = Estimates(list(map(sorted, values)), verdicts.confidence, categories, labels, probabilities)
    return Inference(candidates.tasks, estimates, verdicts.credit, verdicts.calibration)
