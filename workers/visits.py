"""One request by one worker: a single transaction that does a constant amount of work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from math import inf

from django.utils import timezone

from ccf.routing.skills import Skill
from ccf.site.celery import nudge
from tasks import sql
from tasks.models import Assignment, Project, Question
from tasks.projects import lock
from workers import queries
from workers.models import Worker, WorkerSkill

COUNTERS = ("answered", "spent", "changes", "urgent", "fresh", "doubt", "dry", "welcomed_at", "answered_at")
SEEN_EVERY = timedelta(seconds=5)


@dataclass
class Visit:
    worker: Worker
    project: Project
    questions: dict[int, Question]
    assignments: list[Assignment]  # the worker's leases, oldest first, and the one that the request names
    now: datetime
    skills: dict[int, Skill] = field(default_factory=dict)

    @property
    def leases(self) -> list[Assignment]:
        return [one for one in self.assignments if one.state == Assignment.State.LEASED]

    @property
    def lease_time(self) -> timedelta:
        return timedelta(minutes=self.project.lease_minutes)

    @property
    def budget_left(self) -> float:
        return (self.project.budget or inf) - sum(question.spent for question in self.questions.values())

    def skill(self, question: Question) -> Skill:
        if not self.skills:
            stored = {row.question_id: row.state for (row,) in queries.skills_of_worker(self.worker.pk)}
            self.skills = {id: Skill(**stored.get(id, {})) for id in self.questions}
        return self.skills[question.pk]

    def save_skill(self, question: Question) -> None:
        row: tuple = (self.worker.pk, question.pk, asdict(self.skill(question)), {})
        conflict = "ON CONFLICT (worker_id, question_id) DO UPDATE SET state = excluded.state"
        sql.insert(WorkerSkill, ["worker", "question", "state", "history"], [row], conflict)


@contextmanager
def visiting(worker: Worker, assignment_id: int | None = None) -> Iterator[Visit]:
    """Loads what a request needs under the project's lock, then saves the counters and calls for any job now due."""
    with lock(worker.project_id) as project:
        questions = {question.pk: question for (question,) in queries.questions_of_project(project.pk)}
        assignments = []
        for (assignment,) in queries.assignments_of_worker(worker.pk, assignment_id):
            if assignment.worker_id == worker.pk:
                ((task, item),) = queries.task_with_item(assignment.task_id)
                assignment.task, task.item = task, item
                assignments.append(assignment)
        before = {id: (_counters(question), _calls(question)) for id, question in questions.items()}
        visit = Visit(worker, project, questions, assignments, timezone.now())
        yield visit
        for id, question in questions.items():
            counters, calls = before[id]
            if _counters(question) != counters:
                sql.save(question, COUNTERS)
            if _calls(question) - calls:
                nudge("advance", id)


def note_presence(visit: Visit) -> None:
    if visit.worker.seen_at is None or visit.now - visit.worker.seen_at > SEEN_EVERY:
        visit.worker.seen_at = visit.now
        sql.save(visit.worker, ["seen_at"])


def _counters(question: Question) -> list[object]:
    return [getattr(question, name) for name in COUNTERS]


def _calls(question: Question) -> set[str]:
    """The reasons for a job to look at the question. Only a new one is worth a message."""
    may_be_over = question.dry and question.spent == question.answered
    calls = {"round": question.round_due, "refit": question.refit_due, "end": may_be_over}
    return {name for name, holds in calls.items() if holds}
