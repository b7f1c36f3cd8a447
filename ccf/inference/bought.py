"""Truth inference for single labels that were bought adaptively, as the default policy buys them.

Most tasks then have one or two answers, and the posterior decides which get more. A fitted confusion matrix feeds on
that: the commonest label looks sure, goes unchecked, and swallows the others. So the model here is small. A worker
either knows the label or guesses by their own habits (Hovy et al. 2013), and an answer is weighed by what all the
worker's other answers say of them (belief propagation; Liu, Peng and Ihler 2012).
"""

from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from ccf.estimates import Estimates, Floats
from ccf.inference.arrays import Codes, count_earlier, encode, shrink, softmax
from ccf.inference.base import Calibration, Inference, Record
from ccf.inference.calibration import calibrate, rehearsals
from ccf.inference.hints import USUAL_WEIGHT, decisiveness, read_hints, reweigh
from ccf.inference.table import Table

PASSES = 8
# How often a worker may know the label. Nobody always does, since some tasks mislead everybody.
LEAST_KNOWN, MOST_KNOWN = 0.02, 0.92
LEVELS = np.linspace(LEAST_KNOWN, MOST_KNOWN, 10)
# How many observations it takes to move half way from an even spread:
HABIT_WEIGHT = 6  # a worker's guesses
SHARE_WEIGHT = 5  # the tasks' labels; this many for each label
CROWD_WEIGHT = 3  # the workers' levels
SMOOTHING = (0.2, 0.6, 0.2)  # a worker at one level speaks for the next ones too
# Wrong answers to one task attract one another, as in a Pólya urn that starts with this many balls.
URN = 6
# A lone answer scores its worker only where the model is at least this decisive.
LEAST_SUPPORT = 0.1
# Tasks mislead a whole crowd about this often for each time that a worker has to guess. Agreement cannot show such
# tasks, so the figure comes from recorded crowds, and only gold can correct it.
MISLEADING_PER_GUESS = 0.55
USUAL_MISLEADING, MOST_MISLEADING = 0.18, 0.9
# How strongly, and by how many standard errors, agreement must fall as a task's answers grow to betray adaptive buying.
LEAST_CORRELATION = 0.25
LEAST_EVIDENCE = 3

Number = TypeVar("Number", float, Floats)


def lift(knows: Number, habit: Number, earlier: Number) -> Number:
    """How much likelier an answer is if it is right than if it is wrong, after `earlier` equal ones to its task."""
    return 1 + knows / (1 - knows) * (URN + earlier) / (URN * habit + earlier)


def discount(chance: Number, misleading: float, labels: int) -> Number:
    """On a misleading task the answers say nothing of the truth, however well they agree."""
    return (1 - misleading) * chance + misleading / labels


def looks_bought(table: Table) -> bool:
    """Whether the tasks whose answers disagree are the ones that got more of them."""
    checked = (table.answers > 1) & ~table.is_gold
    answers = table.answers[checked]
    if not answers.size or not np.ptp(answers):
        return False
    agreement = (np.square(table.counts).sum(axis=0)[checked] - answers) / (answers * (answers - 1))
    if not np.ptp(agreement):
        return False
    correlation = np.corrcoef(agreement, np.log(answers))[0, 1]
    return bool(-correlation > max(LEAST_CORRELATION, LEAST_EVIDENCE / np.sqrt(len(answers))))


def infer(record: Record) -> Inference:
    fit = Fit(record)
    return fit.inference(fit.misleading)


class Fit:
    """Dense arrays have a row per label and a column per task. The others have an entry per answer."""

    def __init__(self, record: Record) -> None:
        self.tasks, self.task = encode(record.tasks)
        self.labels, self.label = encode(record.values, [*record.labels, *record.gold.values()])
        _, self.worker = encode(record.workers)
        size, count = len(self.labels), len(self.task)
        self.is_gold = record.is_gold(self.tasks)
        self.truth = np.zeros(len(self.tasks), int)
        truths = [record.gold[task] for task in self.tasks if task in record.gold]
        self.truth[self.is_gold] = encode(truths, self.labels)[1]
        self.hints = read_hints(record.priors, self.tasks, self.labels)
        self.of_worker = csr_array((np.ones(count), (self.worker, np.arange(count))))
        self.cell = self.label.astype(np.intp) * len(self.tasks) + self.task
        self.earlier = count_earlier(self.cell)

        self.shares, self.trust = np.full(size, 1 / size), USUAL_WEIGHT
        self.crowd = np.full(len(LEVELS), 1 / len(LEVELS))  # the share of workers at each level
        self.knows, self.habit = np.full(count, LEVELS.mean()), self._habit(np.ones(count))
        for _ in range(PASSES):
            self._improve()
        self.calibration = self._calibrate()
        self.misleading = self._misleading(self.calibration.power if self.calibration else 1)

    def inference(self, misleading: float) -> Inference:
        """With none misleading, a confidence holds only the doubt that more answers could remove."""
        posterior = self._posterior()
        chances = np.where(self.is_gold, posterior, discount(posterior, misleading, len(self.labels)))
        return Inference(self.tasks, Estimates.of_choices(self.labels, chances.T), self._credit(), self.calibration)

    def _posterior(self) -> Floats:
        posterior = softmax(self._scores(np.arange(len(self.task)), self.earlier))
        posterior[:, self.is_gold] = self.truth[self.is_gold] == np.arange(len(self.labels))[:, None]
        return posterior

    def _improve(self) -> None:
        posterior = self._posterior()
        right = posterior[self.label, self.task]
        # Each step divides out what the answer itself contributed: first to its task, then to its worker.
        backing = right / (right + (1 - right) * lift(self.knows, self.habit, self.earlier))
        likelihood = np.outer(backing, LEVELS) + np.outer(self.habit, 1 - LEVELS)
        workers = softmax((self.of_worker @ np.log(likelihood) + np.log(self.crowd)).T).T
        without = workers[self.worker] / likelihood
        self.knows = without @ LEVELS / without.sum(axis=1)

        guess = (1 - self.knows) * self.habit
        self.habit = self._habit(guess / (guess + self.knows * backing))
        self.trust = reweigh(self.trust, self.hints, self._prior(), posterior)
        size = len(self.labels)
        self.shares = shrink(posterior.sum(axis=1), len(self.tasks), 1 / size, SHARE_WEIGHT * size)
        at_level = np.convolve(np.pad(workers.sum(axis=0), 1, "edge"), SMOOTHING, "valid")
        self.crowd = shrink(at_level, len(workers), 1 / len(LEVELS), CROWD_WEIGHT)

    def _credit(self) -> Floats:
        modelled = self.hints.any() and decisiveness(self.trust * self.hints) >= LEAST_SUPPORT
        checked = (np.bincount(self.task) > 1) | self.is_gold | modelled
        return np.where(checked[self.task], self._posterior()[self.label, self.task], np.nan)

    def _misleading(self, power: float) -> float:
        """The share of misleading tasks. Gold that goes better than expected gives a power above 1."""
        return min(MISLEADING_PER_GUESS * float(1 - self.knows.mean()) / power, MOST_MISLEADING)

    def _calibrate(self) -> Calibration | None:
        found, right = [], []
        for hidden, draws in rehearsals(self.task, self.is_gold):
            for rows in draws:
                found.append(self._scores(rows, count_earlier(self.cell[rows]))[:, hidden])
                right.append(found[-1].argmax(axis=0) == self.truth[hidden])
        if not found:
            return None
        claimed = softmax(np.hstack(found)).max(axis=0)
        return calibrate(lambda power: discount(claimed, self._misleading(power), len(self.labels)), np.hstack(right))

    def _prior(self) -> Floats:
        return np.log(self.shares)[:, None] + self.trust * self.hints

    def _scores(self, rows: Codes, earlier: Floats) -> Floats:
        """Log posteriors up to a constant, from some of the answers."""
        evidence = np.log(lift(self.knows[rows], self.habit[rows], earlier))
        return self._prior() + np.bincount(self.cell[rows], evidence, self.hints.size).reshape(self.hints.shape)

    def _habit(self, guessed: Floats) -> Floats:
        """The chance that an answer's worker picks its label when guessing, judged by their other guesses."""
        response = self.worker.astype(np.intp) * len(self.labels) + self.label
        alike, every = (np.bincount(key, guessed)[key] - guessed for key in (response, self.worker))
        return shrink(alike, every, 1 / len(self.labels), HABIT_WEIGHT)
