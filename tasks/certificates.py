"""Certified acceptance: one version of the model is tried on a fresh random sample of the items that are left."""

from random import SystemRandom
from typing import Any

import numpy as np
from django.db.models import QuerySet

from ccf.learners.certification import audit_size, certify
from tasks.audits import human_results, put_to_workers
from tasks.models import Audit, Question, Result, Round
from tasks.projects import lock, lock_question
from tasks.rounds import pool_results, situation

# What an audited item is expected to cost, without a fixed overlap.
ANSWERS_PER_ITEM = 3
# Of the pool. Until the model expects this much to pass, people answer items that it would reject anyway.
READY_SHARE = 0.8
# After a trial, the next waits for this many times the examples.
GROWTH = 1.5


def trials(question: Question) -> QuerySet[Audit]:
    return question.audits.filter(purpose=Audit.Purpose.CERTIFICATE)


def on_trial(question: Question) -> Audit | None:
    """While there is one, no model is trained and no task opens, so the pool stays as it was sampled."""
    return trials(question).filter(outcome__isnull=True).first()


def _population(round: Round) -> QuerySet[Result]:
    return pool_results(round.question).filter(item__position__lt=round.items)


def begin_trial(round: Round) -> Audit | None:
    """Puts the model that this round trained on trial, if it is likely to save more than the audit costs."""
    question = round.question
    if not (question.precision and round.model_file):
        return None
    size = audit_size(question.precision)
    if not _is_time(round, question.precision, size):
        return None
    with lock_question(question) as question:
        ids = list(_population(round).values_list("id", flat=True))
        chosen = Result.objects.in_bulk(SystemRandom().sample(ids, min(size, len(ids)))).values()
        sample = [[result.item_id, result.value, result.confidence] for result in chosen]
        trial = question.audits.create(
            purpose=Audit.Purpose.CERTIFICATE, round=round, precision=question.precision, sample=sample
        )
        put_to_workers(trial)
    return trial


def _is_time(round: Round, precision: float, size: int) -> bool:
    """Judged by the model's own confidences, never by the sample, so the choice cannot bias the trial."""
    question, last = round.question, trials(round.question).last()
    confidence = np.sort(np.fromiter(_population(round).values_list("confidence", flat=True), float))[::-1]
    expected = np.cumsum(confidence) / np.arange(1, len(confidence) + 1)
    passing = int((expected >= (1 + precision) / 2).sum())
    if passing < 2 * size or (last and last.round and round.examples < GROWTH * last.round.examples):
        return False
    questions = {one.pk: one for one in question.project.questions.all()}
    standing = situation(question.project, list(questions.values()), questions[question.pk])
    if standing.budget is not None:
        left, cost = standing.budget - standing.spent, size * (question.overlap or ANSWERS_PER_ITEM)
        if left <= cost + question.policy().plan(standing, round.number).answers:
            return left >= size * (question.overlap or 1)  # the last chance
    return passing >= READY_SHARE * len(confidence)


def _outcome(trial: Audit) -> dict[str, Any]:
    """A sampled item that nobody answered counts against the model."""
    assert trial.precision
    found, agreement = human_results(trial), trial.question.kind.agreement
    right = np.array([item in found and agreement(found[item][0], value) == 1 for item, value, _ in trial.sample])
    look = trials(trial.question).filter(pk__lte=trial.pk).count()
    certificate = certify(np.array([row[2] for row in trial.sample]), right, trial.precision, look)
    experts = sum(source == Result.Source.EXPERT for _, source in found.values())
    return certificate._asdict() | {"by_experts": experts, "by_crowd": len(found) - experts}


def conclude(trial: Audit) -> None:
    assert trial.round
    outcome = _outcome(trial)
    with lock(trial.question.project_id):
        if outcome["threshold"] is not None and (trial.precision or 0) >= (trial.question.precision or 0):
            passed = _population(trial.round).filter(confidence__gte=outcome["threshold"])
            passed.update(certified=True, certificate=trial)
        trial.outcome = outcome
        trial.save(update_fields=["outcome"])


def review(question: Question) -> None:
    """An expert's decisions or a blocked worker can change the sample's truth. A certificate then only ever narrows."""
    for trial in trials(question).filter(outcome__isnull=False):
        before, after = trial.outcome["threshold"], _outcome(trial)
        if before is None:
            continue
        if after["threshold"] is not None:
            after["threshold"] = max(before, after["threshold"])
        with lock(question.project_id):
            bound = question.results.filter(certificate=trial)
            (bound if after["threshold"] is None else bound.filter(confidence__lt=after["threshold"])).update(
                certified=False
            )
            trial.outcome = after
            trial.save(update_fields=["outcome"])


def describe(question: Question) -> list[str]:
    """A sentence or two on each trial, for people."""
    if question.precision and not trials(question).exists():
        size = audit_size(question.precision)
        return [
            f"Nothing is certified at {question.precision:.1%}: an audit takes {size} labels, and begins "
            f"when the model expects to pass on at least {2 * size} items and the budget can pay for it."
        ]
    return [_describe(trial) for trial in trials(question)]


def _describe(trial: Audit) -> str:
    assert trial.round
    model, outcome, size = f"the model of round {trial.round.number}", trial.outcome, len(trial.sample)
    if outcome is None:
        return f"Workers are answering {size} random items to audit {model}."
    judges = [(outcome["by_experts"], "experts"), (outcome["by_crowd"], "the crowd")]
    against = " and ".join(f"{who} on {count} random items" for count, who in judges if count) or "nobody's labels"
    if outcome["threshold"] is None:
        more = (
            f"About {outcome['more']} more audit labels might do."
            if outcome["more"]
            else "More audit labels are unlikely to help."
        )
        return f"Nothing of {model} is certified at {trial.precision:.1%}, measured against {against}. {more}"
    accepted = trial.question.results.filter(certified=True, certificate=trial).count()
    if not accepted:
        return f"The certificate of {model} covers no label now."
    return (
        f"{accepted:,} labels of {model}, with a confidence of {outcome['threshold']:.3f} or more, are certified: "
        f"with 95% confidence at least {trial.precision:.1%} are right, measured against {against}."
    )
