"""Weighs single labels while they are still being bought.

Most tasks then have one or two answers, and the posterior decides which get more. A fitted confusion matrix feeds on
that: the commonest label looks sure, goes unchecked, and swallows the others. So the model here is small. A worker
either knows the label or guesses by their own habits (Hovy et al. 2013), and an answer is weighed by what all the
worker's other answers say of them (belief propagation; Liu, Peng and Ihler 2012).
"""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array

from ccf.estimates import MOST_SCORES, Estimate, Estimates, Floats
from ccf.inference import Inference, Record
from ccf.inference.arrays import Codes, encode, shrink, softmax
from ccf.inference.base import Calibration
from ccf.inference.calibration import calibrate, rehearsals
from ccf.inference.hints import LEAST_CHANCE, USUAL_WEIGHT, decisiveness, read_hints, reweigh
from ccf.routing.skills import count_earlier
from ccf.routing.weighing import Weigher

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

Number = TypeVar("Number", float, Floats)


def _lift(knows: Number, habit: Number, earlier: Number) -> Number:
    """How much likelier an answer is if it is right than if it is wrong, after `earlier` equal ones to its task."""
    return 1 + knows / (1 - knows) * (URN + earlier) / (URN * habit + earlier)


class LabelWeigher(Weigher):
    @property
    def chance(self) -> float:
        return 1 / max(2, len(self.labels))

    def weigh_task(self, prior: Estimate | None, answers: Sequence[tuple[str, float]]) -> Estimate:
        named = (prior.scores or {prior.value: prior.confidence}) if prior else self.fitted.get("shares", {})
        trust, power = self.fitted.get("trust", USUAL_WEIGHT) if prior else 1, self.fitted.get("power", 1)
        # The labels that are not named share what is left evenly, so they need no work each.
        unnamed = (max(0.0, 1 - sum(named.values())) / max(1, len(self.labels) - len(named)) + LEAST_CHANCE) ** trust
        odds = {label: (chance + LEAST_CHANCE) ** trust for label, chance in named.items()}
        earlier: Counter[str] = Counter()
        for label, accuracy in answers:
            knows = min(max((accuracy - self.chance) / (1 - self.chance), LEAST_KNOWN), MOST_KNOWN)
            odds[label] = odds.get(label, unnamed) * _lift(knows, self.chance, float(earlier[label]))
            earlier[label] += 1
        likeliest = nlargest(MOST_SCORES, odds, key=odds.__getitem__)
        best = likeliest[0]
        total = sum((each / odds[best]) ** power for each in odds.values())
        total += (unnamed / odds[best]) ** power * max(0, len(self.labels) - len(odds))
        scores = {label: (odds[label] / odds[best]) ** power / total for label in likeliest}
        return Estimate(best, scores[best], best, scores)

    def weigh_all(self, record: Record) -> tuple[Inference, dict[str, Any]]:
        fit = _Fit(record)
        for _ in range(PASSES):
            fit.improve()
        calibration = fit.calibrate()
        power = calibration.power if calibration else 1.0
        estimates = Estimates.of_choices(fit.labels, fit.posterior(power).T)
        shares = {fit.labels[code]: float(fit.shares[code]) for code in np.argsort(-fit.shares)[:MOST_SCORES]}
        inference = Inference(fit.tasks, estimates, fit.credit(), calibration)
        return inference, {"trust": fit.trust, "power": power, "shares": shares}


class _Fit:
    """Dense arrays have a row per label and a column per task. The others have an entry per answer."""

    def __init__(self, record: Record) -> None:
        self.tasks, self.task = encode(record.tasks)
        self.labels, self.label = encode(record.values, [*record.labels, *record.gold.values()])
        _, self.worker = encode(record.workers)
        size, count = len(self.labels), len(self.task)
        self.is_gold = record.is_gold(self.tasks)
        self.truth = np.zeros(len(self.tasks), int)
        self.truth[self.is_gold] = encode([record.gold[one] for one in self.tasks if one in record.gold], self.labels)[
            1
        ]
        self.hints = read_hints(record.priors, self.tasks, self.labels)
        self.of_worker = csr_array((np.ones(count), (self.worker, np.arange(count))))
        self.cell = self.label.astype(np.intp) * len(self.tasks) + self.task
        self.earlier = count_earlier(self.cell)

        self.shares, self.trust = np.full(size, 1 / size), USUAL_WEIGHT
        self.crowd = np.full(len(LEVELS), 1 / len(LEVELS))  # the share of workers at each level
        self.knows, self.habit = np.full(count, LEVELS.mean()), self._habit(np.ones(count))

    def posterior(self, power: float = 1.0) -> Floats:
        posterior = softmax(power * self._scores(np.arange(len(self.task)), self.earlier))
        posterior[:, self.is_gold] = self.truth[self.is_gold] == np.arange(len(self.labels))[:, None]
        return posterior

    def improve(self) -> None:
        posterior = self.posterior()
        right = posterior[self.label, self.task]
        # Each step divides out what the answer itself contributed: first to its task, then to its worker.
        backing = right / (right + (1 - right) * _lift(self.knows, self.habit, self.earlier))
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

    def credit(self) -> Floats:
        modelled = self.hints.any() and decisiveness(self.trust * self.hints) >= LEAST_SUPPORT
        checked = (np.bincount(self.task) > 1) | self.is_gold | modelled
        return np.where(checked[self.task], self.posterior()[self.label, self.task], np.nan)

    def calibrate(self) -> Calibration | None:
        """Only if the gold shows overconfidence beyond chance, since there is little of it and it misleads easily."""
        found, right = [], []
        for hidden, draws in rehearsals(self.task, self.is_gold):
            for rows in draws:
                found.append(self._scores(rows, count_earlier(self.cell[rows]))[:, hidden])
                right.append(found[-1].argmax(axis=0) == self.truth[hidden])
        if not found:
            return None
        scores, is_right = np.hstack(found), np.hstack(right)
        claimed = softmax(scores).max(axis=0)
        error = np.sqrt((claimed * (1 - claimed)).mean() / self.is_gold.sum())
        if claimed.mean() - is_right.mean() < 2 * error:
            return None
        return calibrate(lambda power: softmax(power * scores).max(axis=0), is_right)

    def _prior(self) -> Floats:
        return np.log(self.shares)[:, None] + self.trust * self.hints

    def _scores(self, rows: Codes, earlier: Floats) -> Floats:
        """Log posteriors up to a constant, from some of the answers."""
        evidence = np.log(_lift(self.knows[rows], self.habit[rows], earlier))
        return self._prior() + np.bincount(self.cell[rows], evidence, self.hints.size).reshape(self.hints.shape)

    def _habit(self, guessed: Floats) -> Floats:
        """The chance that an answer's worker picks its label when guessing, judged by their other guesses."""
        response = self.worker.astype(np.intp) * len(self.labels) + self.label
        alike, every = (np.bincount(key, guessed)[key] - guessed for key in (response, self.worker))
        return shrink(alike, every, 1 / len(self.labels), HABIT_WEIGHT)
