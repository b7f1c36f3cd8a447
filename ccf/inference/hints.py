"""A model's predictions as a prior for single labels, with a weight that the answers decide."""

from collections.abc import Mapping, Sequence

import numpy as np

from ccf.estimates import Estimate, Floats
from ccf.inference.arrays import softmax

USUAL_WEIGHT = 0.5
MOST_WEIGHT = 4
LONGEST_STEP = 0.25
STIFFNESS = 2  # the precision of the prior on the weight
LEAST_CHANCE = 1e-4  # no model may rule a label out


def read_hints(priors: Mapping[str, Estimate], tasks: Sequence[str], labels: Sequence[str]) -> Floats:
    """The log of how much likelier the model finds a label in this task than in most; 0 where it is silent."""
    places = {label: place for place, label in enumerate(labels)}
    columns = [column for column, task in enumerate(tasks) if task in priors]
    chances = np.empty((len(columns), len(labels)), np.float32)
    for row, column in zip(chances, columns, strict=True):
        prior = priors[tasks[column]]
        scores = prior.scores or {prior.value: prior.confidence}
        rest = max(0.0, 1 - sum(scores.values())) / max(1, len(labels) - len(scores))
        row[:] = rest
        for label, score in scores.items():
            if label in places:
                row[places[label]] = score
    chances += LEAST_CHANCE
    usual = (chances.sum(axis=0) + 1) / (len(columns) + len(labels))
    hints = np.zeros((len(labels), len(tasks)), np.float32)
    hints[:, columns] = np.log(chances / usual).T
    return hints


def reweigh(weight: float, hints: Floats, prior: Floats, posterior: Floats) -> float:
    """One Newton step on the likelihood of the answers and the gold.

    EM's own step would crawl where tasks have one answer, since their posterior mostly repeats the prior.
    """
    (before, spread_before), (after, spread_after) = _moments(hints, softmax(prior)), _moments(hints, posterior)
    slope = after - before + STIFFNESS * (USUAL_WEIGHT - weight)
    curvature = max(spread_before - spread_after, 0.2 * spread_before) + STIFFNESS
    return float(np.clip(weight + np.clip(slope / curvature, -LONGEST_STEP, LONGEST_STEP), 0, MOST_WEIGHT))


def decisiveness(hints: Floats) -> Floats:
    """Per task, from 0 where weighted hints favour no label to 1 where they leave only one."""
    chance = 1 / len(hints)
    return (np.square(softmax(hints)).sum(axis=0) - chance) / (1 - chance)


def _moments(hints: Floats, chances: Floats) -> tuple[float, float]:
    """The mean and the variance of the true label's hint, each summed over the tasks."""
    weighted = chances * hints
    means = weighted.sum(axis=0)
    return float(means.sum()), float((weighted * hints).sum() - np.square(means).sum())
