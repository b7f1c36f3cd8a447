"""Reads a bounded share of a question's record, so that a report takes as long on a large project as on a small one."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple, TypeVar

from django.db.models import Exists, F, Model, OuterRef, QuerySet
from django.db.models.lookups import LessThan

from ccf.estimates import Estimate, Value
from tasks import sql
from tasks.models import Assignment, Question, Task
from tasks.models.work import stored_estimate

M = TypeVar("M", bound=Model)
KNOWN = [Task.State.GOLD, Task.State.DECIDED]
# Knuth's multiplicative hash spreads ids evenly, and does not fall in step with a file that repeats a pattern.
# Django would take a lot beyond 2**31 for one that no integer column reaches, and drop the condition.
SPREAD, LOTS = 1_327_217_885, 2**31


class Answer(NamedTuple):
    worker: int
    value: Value
    suggestion: Value
    seconds: float


class Case(NamedTuple):
    """A task with the answers that were read, oldest first."""

    id: int
    truth: Value  # an expert's, or None
    is_gold: bool
    prior: Estimate | None
    answers: list[Answer]


def thinned(rows: QuerySet[M], share: float) -> QuerySet[M]:
    """The same rows every time. Their ids alone decide, which an index can supply."""
    return rows if share >= 1 else rows.filter(LessThan(F("id") * SPREAD % LOTS, int(share * LOTS)))


def read_cases(question: Question, workers: Collection[int], most: int) -> tuple[list[Case], bool]:
    """About `most` answers at most, and whether they are a sample. Up to half are answers to experts' tasks."""
    known = question.tasks.filter(state__in=KNOWN)
    on_known = Assignment.objects.filter(task__in=known).count()
    room = max(most // 2, most - question.answered + on_known)
    # Gold is few tasks with many answers each, so its answers are thinned before its tasks are.
    known_share = most / 4 / max(1, known.count())
    answer_share = room / max(1, on_known * min(1, known_share))
    share = (most - min(room, on_known)) / max(1, question.answered - on_known)
    ordinary = question.tasks.filter(state__in=[state for state in Task.State if state not in KNOWN])
    ordinary = ordinary.filter(Exists(Assignment.objects.filter(task=OuterRef("pk"))))  # a round may open very many
    cases = cases_of(thinned(known, known_share).values_list("id", flat=True), workers, answer_share)
    cases += cases_of(thinned(ordinary, share).values_list("id", flat=True), workers)
    return cases, min(known_share, answer_share, share) < 1


def cases_of(tasks: Iterable[int], workers: Collection[int], share: float = 1) -> list[Case]:
    """Only answers by these workers are kept."""
    cases = []
    for batch in sql.batched(sorted(tasks)):
        answers = defaultdict(list)
        rows = thinned(Assignment.objects.filter(task__in=batch, sequence__isnull=False), share)
        for task, worker, *rest in rows.order_by("sequence").values_list("task", *Answer._fields):
            if worker in workers:
                answers[task].append(Answer(worker, *rest))
        chosen = Task.objects.filter(id__in=batch).order_by("id")
        known = chosen.filter(state__in=KNOWN).values_list("id", "estimate", "state")
        truths = {id: (estimate[0], state == Task.State.GOLD) for id, estimate, state in known if estimate}
        for id, prior in chosen.values_list("id", "prior"):
            truth, is_gold = truths.get(id, (None, False))
            cases.append(Case(id, truth, is_gold, stored_estimate(prior), answers[id]))
    return cases


def label_counts(question: Question, most: int) -> dict[str, int]:
    """How many items' results have each label; an estimate if there are more than `most` items."""
    share = min(1, most / max(1, question.project.item_count))
    values = thinned(question.results.all(), share).values_list("value", flat=True)
    counts = Counter(label for value in values for label in {mark[-1] for mark in question.kind.marks(value)})
    return {label: round(counts[label] / share) for label in question.names}
