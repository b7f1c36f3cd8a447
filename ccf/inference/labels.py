"""Truth inference for single labels: one EM, under any model of how workers err."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ccf.estimates import Estimates, Floats
from ccf.inference import bought, confusion
from ccf.inference.arrays import Codes, softmax
from ccf.inference.base import LONE_WEIGHT, Calibration, Inference, Record
from ccf.inference.calibration import calibrate, rehearsals
from ccf.inference.hints import decisiveness, read_hints, reweigh
from ccf.inference.table import Table
from ccf.kinds.base import Kind

ROUNDS = 20
TOLERANCE = 5e-4  # of the mean change in a task's posterior
LEAST_SUPPORT = 0.1  # of a task that scores its answers
MOST_CONFUSIONS = 1_000_000
RULED_OUT = -1e4
# As in `bought`, but lower, since `Crowd.correlation` already allows for some of the shared mistakes.
MISLEADING_PER_GUESS = 0.25


class Crowd(NamedTuple):
    """What a method assumes of the workers."""

    errors: Callable[[Table, Floats, Floats], Floats]
    # How much two answers to one task have in common beyond what `errors` explains. It only lowers confidence.
    correlation: float = 0.15
    # Where the subtypes of a label start, in standard deviations of its share of a task's votes.
    subtypes: tuple[float, ...] = (0.0,)


def auto(record: Record, kind: Kind) -> Inference:
    table = Table(record)
    if bought.looks_bought(table):
        return bought.infer(record)
    # With more than two labels, subtypes absorb the confusions between neighbouring labels instead of correcting them.
    if len(table.labels) == 2:
        return _infer(record, table, Crowd(confusion.subtyped, 0.05, (-1.5, 0.0, 1.5)))
    # Hundreds of labels make confusion matrices slow to fit, and far too empty to learn from.
    is_wide = len(table.labels) * len(table.who) > MOST_CONFUSIONS + len(table.task)
    return _infer(record, table, Crowd(confusion.guessing if is_wide else confusion.shrunk))


def one_coin(record: Record, kind: Kind) -> Inference:
    return _infer(record, Table(record), Crowd(confusion.one_coin))


def dawid_skene(record: Record, kind: Kind) -> Inference:
    return _infer(record, Table(record), Crowd(confusion.dawid_skene))


def _infer(record: Record, table: Table, crowd: Crowd) -> Inference:
    if not table.tasks or len(table.labels) == 1:
        values, sure = table.labels * len(table.tasks), np.ones((len(table.tasks), len(table.labels)))
        estimates = Estimates(values, sure.ravel(), values, table.labels, sure)
        checked = (table.answers > 1) | table.is_gold
        return Inference(table.tasks, estimates, np.where(checked[table.task], 1.0, np.nan))

    fit = _Fit(record, table, crowd)
    for _ in range(ROUNDS):
        if fit.improve() < TOLERANCE:
            break
    calibration = fit.calibrate()
    scores = fit.discounted(fit.beliefs, table.answers) * (calibration.power if calibration else 1)
    probabilities = softmax(scores.astype(float))
    credit, size = fit.credit(), len(table.labels)
    if not calibration and (scored := credit[~np.isnan(credit)]).size:
        guessing = min(1.0, float(1 - scored.mean()) / (1 - 1 / size))
        probabilities = bought.discount(probabilities, MISLEADING_PER_GUESS * guessing, size)
    probabilities[:, table.is_gold] = table.is_truth
    return Inference(table.tasks, Estimates.of_choices(table.labels, probabilities.T), credit, calibration)


class _Fit:
    """The state of the EM. `beliefs` is the posterior, by label, subtype and task."""

    def __init__(self, record: Record, table: Table, crowd: Crowd) -> None:
        self.table, self.crowd = table, crowd
        self.gold = np.flatnonzero(table.is_gold)
        self.hints = read_hints(record.priors, table.tasks, table.labels) if record.priors else None
        # The model has to earn its weight. Were a useless one trusted at first, every worker would look like a spammer.
        self.weight = 0.0
        self.checked = ((table.answers > 1) | table.is_gold).astype(np.float32)
        self.support = self.checked  # how far anything but one answer speaks for each task, from 0 to 1

        counts = table.counts
        votes = counts / table.answers.astype(np.float32)
        self.checked_votes = votes @ self.checked
        self.shares = self.vote_shares = (votes.sum(axis=1) + 1) / (len(table.tasks) + len(table.labels))
        # Short of the plain vote, which would start every lone answer as certain and its worker as perfect.
        start = np.log(counts / self.shares[:, None] + 0.4) + self._prior()
        self.beliefs = self._anchored(start[:, None, :])
        if len(crowd.subtypes) > 1:
            self.beliefs = self.beliefs * _split(counts / (table.answers + 1), self.beliefs[:, 0], crowd.subtypes)

    def improve(self) -> float:
        """One round of EM. Returns how much the beliefs moved."""
        posterior = self.beliefs.sum(axis=1)
        if self.hints is not None:
            self.weight = reweigh(self.weight, self.hints, self._prior(), posterior)
            self.support = np.maximum(self.checked, decisiveness(self.weight * self.hints))
        # Only half way from the votes: left free, the commonest label can swallow the others.
        self.shares = self.vote_shares + (posterior @ self.checked - self.checked_votes) / (2 * len(self.checked) + 40)
        before, self.beliefs = self.beliefs, self._anchored(self._scores(*self._learn()))
        return float(np.abs(self.beliefs - before).sum() / len(self.checked))

    def credit(self) -> Floats:
        right = np.minimum(self.beliefs.sum(axis=1), 1)
        right[:, self.gold] = self.table.is_truth
        right[:, self.support < LEAST_SUPPORT] = np.nan
        return right[self.table.label, self.table.task].astype(float)

    def discounted(self, beliefs: Floats, answers: Codes) -> Floats:
        """Log posteriors in which a task's answers count as fewer independent ones, as in a cluster sample."""
        return np.log(beliefs.sum(axis=1)) / (1 + self.crowd.correlation * (answers - 1))

    def calibrate(self) -> Calibration | None:
        found, truths = [], []
        for hidden, draws in rehearsals(self.table.task, self.table.is_gold):
            learnt = self._learn(hidden)
            for rows in draws:
                beliefs = softmax(self._scores(*learnt, rows)[:, :, hidden])
                found.append(self.discounted(beliefs, np.bincount(self.table.task[rows])[hidden]))
                truths.append(self.table.is_truth[:, np.searchsorted(self.gold, hidden)].argmax(axis=0))
        if not found:
            return None
        scores = np.hstack(found)
        return calibrate(lambda power: softmax(power * scores).max(axis=0), scores.argmax(axis=0) == np.hstack(truths))

    def _learn(self, hidden: Codes | None = None) -> tuple[Floats, Floats]:
        """The log chances of each response, and of each subtype within its label."""
        mass = self.beliefs * (LONE_WEIGHT + (1 - LONE_WEIGHT) * self.support)
        if hidden is not None:
            mass[:, :, hidden] = 0
        sizes = mass.sum(axis=2, keepdims=True) + 0.1
        chances = self.crowd.errors(self.table, mass.reshape(sizes.size, -1), self.shares)
        return np.log(np.maximum(chances, 1e-12)), np.log(sizes / sizes.sum(axis=1, keepdims=True))

    def _scores(self, responses: Floats, subtypes: Floats, rows: Codes | None = None) -> Floats:
        scores = self.table.evidence(responses, rows).reshape(self.beliefs.shape)
        scores += subtypes + self._prior()[:, None, :]
        return scores

    def _prior(self) -> Floats:
        shares = np.log(self.shares)[:, None]
        return shares if self.hints is None else shares + self.weight * self.hints

    def _anchored(self, scores: Floats) -> Floats:
        scores[:, :, self.gold] += np.where(self.table.is_truth, 0, RULED_OUT)[:, None, :]
        return softmax(scores)


def _split(agreement: Floats, posterior: Floats, subtypes: tuple[float, ...]) -> Floats:
    """Starts each label's subtypes as its contested, its ordinary and its plain tasks, so that no seed is needed."""
    weights = posterior / posterior.sum(axis=1, keepdims=True)
    centred = agreement - (weights * agreement).sum(axis=1, keepdims=True)
    standard = centred / np.sqrt((weights * centred**2).sum(axis=1, keepdims=True) + 1e-6)
    centres = np.array(subtypes)[:, None]
    return np.stack([softmax(-((row - centres) ** 2) / 2) for row in standard]).astype(np.float32)
