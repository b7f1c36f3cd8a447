"""Priors from the tasks' texts, for answers that were recorded without a model."""

import numpy as np

from ccf.estimates import Estimate
from ccf.inference.base import Inference, Record
from ccf.kinds.base import Kind
from ccf.learners.base import FEWEST_EXAMPLES, make_learner
from ccf.learners.training import train


def learn_priors(record: Record, inference: Inference, kind: Kind, model: str) -> dict[str, Estimate]:
    """Trains on the gold and on a first inference's results, and predicts each task out of fold."""
    estimates = inference.estimates
    results = dict(zip(inference.tasks, zip(estimates.values, estimates.confidence.tolist(), strict=True), strict=True))
    results |= {task: (value, 1.0) for task, value in record.gold.items()}
    tasks = [task for task in results if task in record.documents]
    if len(tasks) < FEWEST_EXAMPLES or len(record.labels) < kind.fewest_labels:
        return {}
    documents = [record.documents[task] for task in tasks]
    values, weights = zip(*map(results.__getitem__, tasks), strict=True)
    learner = make_learner(model, kind.name, record.labels)
    learner.read(documents)
    return dict(zip(tasks, train(learner, learner.encode(documents), values, np.array(weights)), strict=True))
