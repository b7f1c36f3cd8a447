"""Works out every result and skill of a question again from its answers, while workers go on."""

from dataclasses import asdict
from statistics import median
from typing import Any, NamedTuple

from ccf.estimates import Document, Estimate
from ccf.inference import Record
from ccf.routing.base import Refit, Verdict
from ccf.routing.skills import Skill
from tasks import sql
from tasks.models import Assignment, Question, Result, Task
from tasks.models.work import stored_estimate
from tasks.projects import lock, lock_question
from tasks.results import store_results
from tasks.rounds import situation
from workers.answering import count_answer
from workers.history import Answer, histories
from workers.models import WorkerSkill

# A confidence or a priority that moved less than this is not worth a write.
TOLERANCE = 0.001


class Standing(NamedTuple):
    item: int
    category: str
    prior: Any
    candidates: Any
    answers: int
    estimate: Any
    state: str
    priority: float
    places: int


def refit(question: Question) -> None:
    question = Question.objects.get(pk=question.pk)
    counted = question.assignments.filter(sequence__lte=question.changes, worker__blocked=False).order_by("sequence")
    answers = [Answer(str(task), str(worker), *rest) for task, worker, *rest in counted.values_list(*Answer._fields)]
    tasks, documents = {}, {}
    begun = question.tasks.filter(begun=True).values_list("id", "item__text", "item__title", *Standing._fields)
    for id, text, title, *standing in begun:
        tasks[str(id)], documents[str(id)] = Standing(*standing), Document(text, title)
    record = _record(question, answers, tasks, documents)
    standing = situation(question.project, list(question.project.questions.all()), question)
    fit = question.policy().refit(record, standing) if answers else None
    _store_verdicts(question, tasks, record, fit)
    _store_skills(question, answers, record, fit)


def _record(
    question: Question, answers: list[Answer], tasks: dict[str, Standing], documents: dict[str, Document]
) -> Record:
    answered = {answer.task: tasks[answer.task] for answer in answers}
    prompted = {answer.task for answer in answers if answer.suggestion is not None or tasks[answer.task].candidates}
    known = (Task.State.GOLD, Task.State.DECIDED)
    return Record(
        [answer.task for answer in answers],
        [answer.worker for answer in answers],
        [answer.value for answer in answers],
        labels=list(question.names),
        gold={id: task.estimate[0] for id, task in tasks.items() if task.state in known},
        documents={id: documents[id] for id in answered},
        priors={id: Estimate(*task.prior) for id, task in answered.items() if task.prior and id not in prompted},
        categories={id: task.category for id, task in answered.items() if task.category or question.category_column},
    )


def _store_verdicts(question: Question, tasks: dict[str, Standing], record: Record, fit: Refit | None) -> None:
    policy, counts = question.policy(), dict.fromkeys(tasks, 0)
    if fit:
        policy.fitted = fit.fitted
    for id in record.tasks:
        counts[id] += 1
    moved = []
    for id, task in tasks.items():
        if id not in record.gold:
            verdict = (
                fit.verdicts[id] if fit and counts[id] else policy.judge(stored_estimate(task.prior), [], task.category)
            )
            if counts[id] != task.answers or _differs(task, verdict):
                moved.append((int(id), task.item, counts[id], verdict))
    for batch in sql.batched(moved):
        with lock(question.project_id):
            # A task that was answered meanwhile has a newer verdict than this one.
            newer = set(question.tasks.filter(changed__gt=question.changes).values_list("id", flat=True))
            batch = [row for row in batch if row[0] not in newer]
            sql.update(Task, [*Verdict._fields, "answers"], [(*verdict, count, id) for id, _, count, verdict in batch])
            found = [
                (item, *verdict.estimate[:2], 0.0) for _, item, count, verdict in batch if count and verdict.estimate
            ]
            store_results(question, Result.Source.CROWD, found)
            unanswered = [item for _, item, count, _ in batch if not count]  # if only blocked workers had answered
            question.results.filter(item__in=unanswered, source=Result.Source.CROWD).delete()


def _differs(task: Standing, verdict: Verdict) -> bool:
    before, after = task.estimate or (None, 0), verdict.estimate or (None, 0)
    return (task.state, task.places, before[0]) != (verdict.state, verdict.places, after[0]) or max(
        abs(before[1] - after[1]), abs(task.priority - verdict.priority)
    ) > TOLERANCE


def _store_skills(question: Question, answers: list[Answer], record: Record, fit: Refit | None) -> None:
    skills = fit.skills if fit else {}
    history = histories(question.kind, answers, record, fit) if fit else {}
    pace = median(answer.seconds for answer in answers) if answers else 0
    with lock_question(question) as current:
        later = question.assignments.filter(sequence__gt=question.changes, state=Assignment.State.ANSWERED)
        for assignment in later.select_related("task").order_by("sequence"):
            skill = skills.setdefault(str(assignment.worker_id), Skill())
            count_answer(current, skill, assignment.task, assignment.value)
        sql.insert(
            WorkerSkill,
            ["worker", "question", "state", "history"],
            [(int(worker), question.pk, asdict(skill), history.get(worker, {})) for worker, skill in skills.items()],
            "ON CONFLICT (worker_id, question_id) DO UPDATE SET state = excluded.state, history = excluded.history",
        )
        if (current.policy_name, len(current.labels)) == (question.policy_name, len(question.labels)):
            current.fitted = fit.fitted if fit else {}
        current.refitted, current.pace = question.changes, pace
        current.save(update_fields=["fitted", "refitted", "pace"])
