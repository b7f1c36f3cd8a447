"""Models of how workers err. Each is the M step of the EM in `labels`.

It is given how often each response (a column) met each truth (a row), and each label's share of the tasks.
It returns the chance of each response under each truth.
"""

import numpy as np

from ccf.estimates import Floats
from ccf.inference.arrays import shrink
from ccf.inference.table import Table

USUAL_ACCURACY = 0.75
# How many answers it takes to move half way from what is expected to what is seen.
ACCURACY_WEIGHT = 4  # a worker's accuracy, from the crowd's
LABEL_WEIGHT = 40  # their accuracy on one label, from their overall accuracy
ERROR_WEIGHT = 5  # which wrong label they give; this many for each label
CONFUSION_WEIGHT = 3  # how often the crowd takes one label for another
SUBTYPE_WEIGHT = 8  # a worker's answers to one subtype, from the crowd's...
HONESTY_WEIGHT = 2  # ...and from an honest worker's


def dawid_skene(table: Table, tally: Floats, shares: Floats) -> Floats:
    """A free confusion matrix for each worker (Dawid and Skene 1979)."""
    return (tally + 1e-4) / (table.by_worker(tally) + 1e-4 * len(shares))[:, table.who]


def one_coin(table: Table, tally: Floats, shares: Floats) -> Floats:
    """One accuracy for each worker, whose errors fall evenly on the other labels."""
    accuracy = _accuracy(table, tally)[table.who]
    return np.where(table.is_right, accuracy, (1 - accuracy) / (len(shares) - 1))


def shrunk(table: Table, tally: Floats, shares: Floats) -> Floats:
    """Dawid-Skene, shrunk toward a worker who either knows the label or guesses it.

    A guess follows the worker's own habits and the crowd's usual confusions, so that a few answers
    expose a spammer, and a newcomer is expected to mix up the labels that everybody does.
    """
    size, who = len(shares), table.who
    # Many answers to few tasks, as in a quiz, would pass one task's popular mistake off as a trait of its label.
    caution = 1 + 20 * len(table.task) / len(table.tasks) ** 2
    errors = np.where(table.is_right, 0, tally)
    hits, misses = table.by_worker(tally - errors), table.by_worker(errors)
    crowd_errors = table.by_label(errors)

    # A guess that is right passes for knowledge, so the wrong ones stand for all.
    others = 1 - shares
    usual = crowd_errors.sum(axis=0) / others + ERROR_WEIGHT * shares
    usual /= usual.sum()
    habits = np.repeat(ERROR_WEIGHT * size * usual[:, None], hits.shape[1], axis=1)
    habits[table.said, who] += errors.sum(axis=0) / others[table.said] * (others @ usual)
    habits /= habits.sum(axis=0)
    luck = shares @ habits
    knows = np.maximum((_accuracy(table, tally) - luck) / (1 - luck), 0.01)

    # How much likelier the crowd is to give a label for this truth than its habits alone would make it.
    expected = usual / (1 - usual[:, None]) * crowd_errors.sum(axis=1, keepdims=True)
    pull = (crowd_errors + CONFUSION_WEIGHT * caution) / (expected + CONFUSION_WEIGHT * caution)
    np.fill_diagonal(pull, 0)
    guess = pull[:, table.said] * habits[table.said, who] / (pull @ habits)[:, who]

    right = shrink(hits, hits + misses, knows + (1 - knows) * habits, LABEL_WEIGHT * caution)[:, who]
    wrong = shrink(errors, misses[:, who], guess, ERROR_WEIGHT * size * caution)
    return np.where(table.is_right, right, (1 - right) * wrong)


def subtyped(table: Table, tally: Floats, shares: Floats) -> Floats:
    """Dawid-Skene in which each label has subtypes, with a row each (after Li, Rubinstein and Cohn 2019).

    Workers who all stumble on the same kind of task then no longer pass for independent witnesses.
    """
    # It is the pull toward this honest worker that ties a subtype to its label.
    honest = np.repeat(0.6 * np.eye(len(shares), dtype=np.float32) + 0.4 * shares, len(tally) // len(shares), axis=0)
    crowd = table.by_label(tally)
    crowd = shrink(crowd, crowd.sum(axis=1, keepdims=True), honest, ERROR_WEIGHT)
    weight = SUBTYPE_WEIGHT + HONESTY_WEIGHT
    expected = (SUBTYPE_WEIGHT * crowd + HONESTY_WEIGHT * honest) / weight
    return shrink(tally, table.by_worker(tally)[:, table.who], expected[:, table.said], weight)


def _accuracy(table: Table, tally: Floats) -> Floats:
    hits, trials = table.by_worker(np.stack([(tally * table.is_right).sum(axis=0), tally.sum(axis=0)]))
    crowd = shrink(hits.sum(), trials.sum(), USUAL_ACCURACY, ACCURACY_WEIGHT)
    return shrink(hits, trials, crowd, ACCURACY_WEIGHT)
