"""Truth inference for evidence: the labels are inferred as a set, and then given back their passages."""

from collections import defaultdict

from ccf.estimates import Value
from ccf.inference import sets
from ccf.inference.base import Inference, Record
from ccf.kinds.base import Kind
from ccf.kinds.evidence import labels_of, passages_for


def auto(record: Record, kind: Kind) -> Inference:
    answers = defaultdict(list)
    for task, value in zip(record.tasks, record.values, strict=True):
        answers[task].append(value)

    def supported(task: str, labels: list[str]) -> Value:
        if task in record.gold:
            return record.gold[task]
        accepted = passages_for(labels, answers[task])
        if from_model := set(labels).difference(labels_of(accepted)):
            return sorted(accepted + passages_for(from_model, [record.priors[task].value]))
        return accepted

    inference = sets.auto(record, kind)
    inference.estimates.values = list(map(supported, inference.tasks, inference.estimates.values))
    return inference
