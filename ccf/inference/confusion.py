"""Models of how workers err. Each is the M step of the EM in `labels`.

It is given the beliefs about the tasks, and each label's share of them. It returns the chance of each response
(a column) under each truth (a row). A model in which a response speaks only for its own label returns just
that likelihood ratio, which spares it a row per label.
"""

from typing import NamedTuple

import numpy as np

from ccf.estimates import Floats
from ccf.inference.arrays import shrink
from ccf.inference.table import Table

USUAL_KNOWLEDGE = 0.65  # the share of tasks on which a crowd need not guess
# How many answers it takes to move half way from what is expected to what is seen.
ACCURACY_WEIGHT = 4  # a worker's accuracy, from the crowd's
LABEL_WEIGHT = 40  # their accuracy on one label, from their overall accuracy
ERROR_WEIGHT = 5  # which wrong label they give; this many for each label
CONFUSION_WEIGHT = 3  # how often the crowd takes one label for another
SUBTYPE_WEIGHT = 8  # a worker's answers to one subtype, from the crowd's...
HONESTY_WEIGHT = 2  # ...and from an honest worker's


def one_coin(table: Table, beliefs: Floats, shares: Floats) -> Floats:
    """One accuracy for each worker, whose errors fall evenly on the other labels."""
    accuracy = _accuracy(table, *table.hits_and_errors(beliefs), luck=1 / len(shares))
    return (accuracy / (1 - accuracy) * (len(shares) - 1))[table.who]


def dawid_skene(table: Table, beliefs: Floats, shares: Floats) -> Floats:
    """A free confusion matrix for each worker."""
    tally = table.tally(beliefs)
    return shrink(tally, table.per_response(table.by_worker(tally)), 1 / len(shares), 1e-3)


def guessing(table: Table, beliefs: Floats, shares: Floats) -> Floats:
    """A worker either knows the label or guesses by their own habits, as in MACE (Hovy et al. 2013).

    A spammer's favourite label then says nothing.
    """
    knows, habits, _ = _guessers(table, *table.hits_and_errors(beliefs), shares)
    return 1 + (knows / (1 - knows))[table.who] / habits[table.said, table.who]


def shrunk(table: Table, beliefs: Floats, shares: Floats) -> Floats:
    """Dawid-Skene, shrunk toward `guessing` workers who also mix up the labels that the crowd does."""
    tally = table.tally(beliefs)
    hits, errors = tally * table.is_right, tally * ~table.is_right
    knows, habits, usual = _guessers(table, hits.sum(axis=0), errors.sum(axis=0), shares)
    # Many answers to few tasks, as in a quiz, would pass one task's popular mistake off as a trait of its label.
    caution = 1 + 20 * len(table.task) / len(table.tasks) ** 2

    # How much likelier the crowd is to give a label for this truth than its habits alone would make it.
    confusions = table.by_label(errors)
    expected = usual / (1 - usual[:, None]) * confusions.sum(axis=1, keepdims=True)
    pull = shrink(confusions, expected, 1, CONFUSION_WEIGHT * caution)
    np.fill_diagonal(pull, 0)
    guess = pull.take(table.said, axis=1) * habits[table.said, table.who] / table.per_response(pull @ habits)

    hits, misses = table.by_worker(hits), table.by_worker(errors)
    right = table.per_response(shrink(hits, hits + misses, knows + (1 - knows) * habits, LABEL_WEIGHT * caution))
    wrong = shrink(errors, table.per_response(misses), guess, ERROR_WEIGHT * len(shares) * caution)
    return np.where(table.is_right, right, (1 - right) * wrong)


def subtyped(table: Table, beliefs: Floats, shares: Floats) -> Floats:
    """Dawid-Skene in which each label has subtypes, with a row each: the idea of EBCC (Li et al. 2019).

    Workers who all stumble on the same sort of task then no longer pass for independent witnesses.
    """
    tally = table.tally(beliefs)
    # It is the pull toward this honest worker that ties a subtype to its label.
    honest = np.repeat(0.6 * np.eye(len(shares), dtype=np.float32) + 0.4 * shares, len(tally) // len(shares), axis=0)
    crowd = table.by_label(tally)
    crowd = shrink(crowd, crowd.sum(axis=1, keepdims=True), honest, ERROR_WEIGHT)
    expected = shrink(SUBTYPE_WEIGHT * crowd, SUBTYPE_WEIGHT, honest, HONESTY_WEIGHT).take(table.said, axis=1)
    return shrink(tally, table.per_response(table.by_worker(tally)), expected, SUBTYPE_WEIGHT + HONESTY_WEIGHT)


class _Guessers(NamedTuple):
    knows: Floats  # per worker, the chance that they need not guess
    habits: Floats  # the chance of each guess, by label and worker
    usual: Floats  # the crowd's habits


def _guessers(table: Table, hits: Floats, errors: Floats, shares: Floats) -> _Guessers:
    # A right guess passes for knowledge, so the wrong ones have to stand for all.
    others = 1 - shares
    usual = table.by_label(errors) / others + ERROR_WEIGHT * shares
    usual /= usual.sum()
    habits = np.repeat(ERROR_WEIGHT * len(shares) * usual[:, None], len(table.workers), axis=1)
    habits[table.said, table.who] += errors / others[table.said] * (others @ usual)
    habits /= habits.sum(axis=0)
    luck = shares @ habits
    knows = (_accuracy(table, hits, errors, float(shares @ usual)) - luck) / (1 - luck)
    return _Guessers(np.clip(knows, 0.01, 0.9999), habits, usual)


def _accuracy(table: Table, hits: Floats, errors: Floats, luck: float) -> Floats:
    hits, trials = table.by_worker(hits), table.by_worker(hits + errors)
    crowd = shrink(hits.sum(), trials.sum(), luck + (1 - luck) * USUAL_KNOWLEDGE, ACCURACY_WEIGHT)
    return np.minimum(shrink(hits, trials, crowd, ACCURACY_WEIGHT), 0.9999)
