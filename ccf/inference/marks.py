"""Truth inference for values that are sets of marks: labels, or spans.

Every mark that somebody proposed is a candidate, which is true or false. Each worker has a recall, and a rate
at which they propose false marks. A model's predictions enter as the answers of further workers, so that
its weight is learnt as theirs is.
"""

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from ccf.estimates import Floats, Value
from ccf.inference.arrays import Codes, Mask, encode, shrink
from ccf.inference.base import LONE_WEIGHT, Calibration, Record
from ccf.inference.calibration import calibrate, rehearsals
from ccf.kinds.base import Mark

ROUNDS = 6  # few: run to its end, the EM comes to explain a careless crowd's slips as marks that the others missed
WORKER_WEIGHT = 10  # how many true marks it takes to move a worker half way from the crowd
USUAL_RECALL = 0.9
USUAL_PRECISION = 0.9
# A model is right more often when it is sure, so it counts as one worker for each band of its confidence.
MODEL_BANDS = 3
# Beside a person, until the answers say otherwise: the weight of its vote, and its expected skill.
MODEL_VOTE = 0.1
MODEL_STANDING = 0.5
LEAST_MODEL_AGREEMENT = 0.5  # with the results, of a model that scores lone answers
TRAIT_WEIGHT = 10  # how many alike candidates it takes to move half way from all candidates
TRAIT_POWER = 0.4  # below 1, since a mark's traits repeat one another


class Rules(NamedTuple):
    """What sets one shape of value apart."""

    marks: Callable[[str, Value], Collection[Mark]]  # of a task's value
    # Descriptions of a task's mark. Those that true marks have elsewhere speak for it.
    traits: Callable[[str, Mark], Sequence[Hashable]]
    # How many marks a worker could plausibly propose in each task, given how many are true.
    room: Callable[[Floats], Floats]
    choose: Callable[["Candidates", Floats], Mask]  # the result's marks, given each candidate's chance


class Candidates:
    """The proposed marks, and who proposed them. The model's answers follow the record's."""

    def __init__(self, record: Record, rules: Rules) -> None:
        self.tasks, task = encode(record.tasks)
        workers, worker = encode(record.workers)
        self.people, self.answers = len(workers), len(task)
        modelled = [(code, record.priors[name]) for code, name in enumerate(self.tasks) if name in record.priors]
        bands = [self.people + min(int(prior.confidence * MODEL_BANDS), MODEL_BANDS - 1) for _, prior in modelled]
        self.answer_task = np.array([*task.tolist(), *(code for code, _ in modelled)], int)
        self.answer_worker = np.array([*worker.tolist(), *bands], int)

        def keys(code: int, value: Value) -> list[tuple[int, Mark]]:
            return [(code, mark) for mark in sorted(rules.marks(self.tasks[code], value))]

        values = [*record.values, *(prior.value for _, prior in modelled)]
        proposals = list(map(keys, self.answer_task.tolist(), values))
        self.is_gold = record.is_gold(self.tasks)
        gold = [
            key for code in np.flatnonzero(self.is_gold).tolist() for key in keys(code, record.gold[self.tasks[code]])
        ]
        found, self.proposed = encode([key for each in proposals for key in each], gold)
        self.proposer = np.repeat(np.arange(len(values)), list(map(len, proposals)))  # an answer's row
        self.task = np.array([code for code, _ in found], int)
        self.marks = [mark for _, mark in found]
        self.is_truth = np.arange(len(found)) < len(gold)
        traits = [rules.traits(self.tasks[code], mark) for code, mark in found]
        self.traits = [encode(column)[1] for column in zip(*traits, strict=True)]

    def per_task(self, values: Floats | Mask) -> Floats:
        return _sums(self.task, values, len(self.tasks))

    def per_answer(self, values: Floats | Mask) -> Floats:
        return _sums(self.proposer, values[self.proposed], len(self.answer_task))

    def over_answers(self, values: Floats | Mask) -> Floats:
        """Sums something of each answer into its task."""
        return _sums(self.answer_task, values, len(self.tasks))

    def over_proposers(self, values: Floats | Mask) -> Floats:
        """Sums something of each answer into the candidates that it proposed."""
        return _sums(self.proposed, values[self.proposer], len(self.marks))

    def agreement(self, kept: Mask) -> Floats:
        """The F1 of each answer against the kept candidates."""
        sizes = self.per_answer(np.ones(len(kept))) + self.per_task(kept)[self.answer_task]
        return np.where(sizes > 0, 2 * self.per_answer(kept) / np.maximum(sizes, 1), 1.0)


class Verdicts(NamedTuple):
    chances: Floats  # per candidate
    kept: Mask
    confidence: Floats  # per task
    credit: Floats
    calibration: Calibration | None


def judge(candidates: Candidates, rules: Rules) -> Verdicts:
    fit = _Fit(candidates, rules)
    for _ in range(ROUNDS):
        fit.improve()
    calibration = fit.calibrate()
    kept = np.where(candidates.is_gold[candidates.task], candidates.is_truth, rules.choose(candidates, fit.chances))
    confidence = _confidence(candidates, fit.chances, fit.unseen, kept) ** (calibration.power if calibration else 1)

    agreement = candidates.agreement(kept)
    predictions = agreement[candidates.answers :]
    trusted = len(predictions) > 0 and predictions.mean() >= LEAST_MODEL_AGREEMENT
    checked = (candidates.over_answers(fit.is_person | trusted) > 1) | candidates.is_gold
    credit = np.where(checked[candidates.answer_task], agreement, np.nan)[: candidates.answers]
    return Verdicts(fit.chances, kept, confidence, credit, calibration)


class _Skills(NamedTuple):
    """Per answer, the chance that its worker proposes a true mark, and a false one."""

    recall: Floats
    false_alarm: Floats
    odds: float  # that a plausible mark is true


class _Fit:
    """The state of the EM: each candidate's chance, and how many true marks in each task nobody proposed."""

    def __init__(self, candidates: Candidates, rules: Rules) -> None:
        self.candidates, self.rules = candidates, rules
        self.is_person = candidates.answer_worker < candidates.people
        checked = (candidates.over_answers(np.ones(len(self.is_person))) > 1) | candidates.is_gold
        self.attention = np.where(checked, 1, LONE_WEIGHT)

        votes = np.where(self.is_person, 1, MODEL_VOTE)
        voters = candidates.over_answers(votes)
        shares = candidates.over_proposers(votes) / (voters[candidates.task] + 1 / USUAL_PRECISION - 1)
        self._believe(shares, np.zeros(len(voters)))
        sizes = candidates.per_task(self.chances)
        self.room = rules.room((sizes + self._usual_size()) / 2)
        self._believe(shares, (1 - USUAL_RECALL) ** voters * self._usual_size())

    def improve(self) -> None:
        self._believe(*self._expect(self._learn(self.attention), np.ones(len(self.is_person), bool)))

    def calibrate(self) -> Calibration | None:
        candidates, confidences, right = self.candidates, [], []
        for hidden, draws in rehearsals(candidates.answer_task[: candidates.answers], candidates.is_gold):
            attention = self.attention.copy()
            attention[hidden] = 0
            skills = self._learn(attention)
            for rows in draws:
                heard = ~self.is_person
                heard[rows] = True
                chances, unseen = self._expect(skills, heard)
                chances *= np.isin(candidates.task, hidden) & (candidates.over_proposers(heard) > 0)
                kept = self.rules.choose(candidates, chances)
                confidences.append(_confidence(candidates, chances, unseen, kept)[hidden])
                right.append(candidates.per_task(kept != candidates.is_truth)[hidden] == 0)
        return calibrate(np.hstack(confidences).__pow__, np.hstack(right)) if right else None

    def _learn(self, attention: Floats) -> _Skills:
        candidates = self.candidates
        task, worker = candidates.answer_task, candidates.answer_worker
        due = candidates.per_task(self.chances) + self.unseen
        spare = np.maximum(self.room - due, 0)
        counts = [candidates.per_answer(self.chances), due[task], candidates.per_answer(1 - self.chances), spare[task]]
        tally = np.array([np.bincount(worker, attention[task] * each) for each in counts])
        hits, trues, slips, falses = tally
        all_hits, all_trues, all_slips, all_falses = tally[:, : candidates.people].sum(axis=1)

        odds = (all_trues + 1) / (all_falses + 1)
        recall = shrink(all_hits, all_trues, USUAL_RECALL, WORKER_WEIGHT)
        usual_alarm = min(0.2, odds * USUAL_RECALL * (1 / USUAL_PRECISION - 1))
        alarm = shrink(all_slips, all_falses, usual_alarm, WORKER_WEIGHT / odds)
        standing = np.where(np.arange(len(hits)) < candidates.people, 1, MODEL_STANDING)
        recalls = shrink(hits, trues, recall * standing, WORKER_WEIGHT)
        alarms = shrink(slips, falses, alarm / standing, WORKER_WEIGHT / odds)
        return _Skills(recalls[worker], np.minimum(alarms, 0.99)[worker], odds)

    def _expect(self, skills: _Skills, heard: Mask) -> tuple[Floats, Floats]:
        candidates = self.candidates
        silence = heard * np.log((1 - skills.recall) / (1 - skills.false_alarm))
        proposal: Floats = heard * np.log(skills.recall / skills.false_alarm) - silence
        scores = np.log(skills.odds) + candidates.over_answers(silence)[candidates.task]
        scores += candidates.over_proposers(proposal) + TRAIT_POWER * sum(map(self._likeness, candidates.traits))
        all_miss = np.exp(candidates.over_answers(heard * np.log(1 - skills.recall)))
        return 0.5 + np.tanh(scores / 2) / 2, all_miss * self._usual_size()

    def _likeness(self, trait: Codes) -> Floats:
        """The log odds ratio of a trait, from the other candidates that have it."""
        usual = (self.chances.sum() + 1) / (len(trait) + 2)
        others = _sums(trait, self.chances, 0)[trait] - self.chances
        alike = shrink(others, np.bincount(trait)[trait] - 1.0, usual, TRAIT_WEIGHT)
        return np.log(alike / (1 - alike) * (1 - usual) / usual)

    def _usual_size(self) -> float:
        """How many true marks a task has."""
        return float(self.chances.sum() + self.unseen.sum() + 1) / (len(self.unseen) + 1)

    def _believe(self, chances: Floats, unseen: Floats) -> None:
        is_gold = self.candidates.is_gold
        self.chances = np.where(is_gold[self.candidates.task], self.candidates.is_truth, chances)
        self.unseen = np.where(is_gold, 0, unseen)


def _confidence(candidates: Candidates, chances: Floats, unseen: Floats, kept: Mask) -> Floats:
    """The chance that every candidate is judged rightly, and that no true mark went unseen."""
    right = np.where(kept, chances, 1 - chances)
    return np.exp(candidates.per_task(np.log(np.maximum(right, 1e-12))) - unseen)


def _sums(groups: Codes, values: Floats | Mask, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(float)
