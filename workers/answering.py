"""Stores an answer, and brings its task up to date."""

from ccf.errors import Conflict
from ccf.estimates import Value
from ccf.routing.skills import Skill
from tasks import sql
from tasks.models import Assignment, Question, Result, Task
from tasks.models.work import stored_estimate
from tasks.projects import call_round
from tasks.results import store_results
from workers import queries
from workers.leasing import release
from workers.visits import Visit

State = Assignment.State


def answer(
    visit: Visit,
    assignment: Assignment,
    given: object,
    *,
    correction: bool = False,
    rejected: object = None,
    read: float | None = None,
) -> None:
    """The same answer again changes nothing; a different one must be a correction."""
    question, task = visit.questions[assignment.question_id], assignment.task
    value = question.parse(given, task.item.text)
    assignment.rejected, assignment.read = None if rejected is None else question.parse(rejected, task.item.text), read
    if assignment.state == State.ANSWERED:
        if value != assignment.value:
            _correct(visit, question, assignment, value, correction)
        return
    if assignment.state == State.LEASED:
        task.leased -= 1
    else:
        _admit_late(visit, question, assignment)
    question.answered += 1
    question.changes += 1
    question.answered_at, question.dry = visit.now, False
    assignment.state, assignment.value = State.ANSWERED.value, value
    assignment.answered_at, assignment.sequence = visit.now, question.changes
    # Counted from the start of its time, since a lease that waited behind another was not seen until then.
    assignment.seconds = max(0.0, (visit.now - assignment.expires_at + visit.lease_time).total_seconds())
    sql.save(assignment, ["state", "value", "answered_at", "seconds", "sequence", "rejected", "read"])
    count_answer(question, visit.skill(question), task, value)
    visit.save_skill(question)
    _judge(visit, question, assignment)
    start_clock(visit)


def count_answer(question: Question, skill: Skill, task: Task, value: Value) -> None:
    skill.answers += 1
    if task.is_known:
        question.policy().score(skill, value, task.estimate[0], task.category)


def start_clock(visit: Visit) -> None:
    """The upcoming lease, if there is one, is the one in front of the worker now."""
    for upcoming in visit.leases[:1]:
        if upcoming.expires_at > visit.now:
            upcoming.expires_at = visit.now + visit.lease_time
            sql.save(upcoming, ["expires_at"])


def give_up(visit: Visit, assignment: Assignment, state: str, problem: str = "") -> None:
    """Returns or skips a task."""
    if assignment.state == State.ANSWERED:
        raise Conflict("answered", "this task has been answered already")
    if assignment.state != State.SKIPPED:
        release(visit, assignment, state, problem)
        start_clock(visit)


def _admit_late(visit: Visit, question: Question, assignment: Assignment) -> None:
    """Work that comes late is not thrown away while there is still a place and a budget for it."""
    task = assignment.task
    if assignment.state != State.EXPIRED:
        raise Conflict(assignment.state, f"this task was {assignment.state}, so it takes no answer")
    has_room = task.is_known or (task.state == Task.State.OPEN and task.leased < task.places)
    if not has_room or visit.budget_left <= 0:
        raise Conflict(
            "expired", "the lease expired and the task went to somebody else, so this answer was not counted"
        )
    question.spent += 1
    _reopen(visit, question)


def _correct(visit: Visit, question: Question, assignment: Assignment, value: Value, correction: bool) -> None:
    if not correction:
        raise Conflict("answered", 'this task has another answer from you; send "correction": true to replace it')
    assert assignment.answered_at
    if visit.now - assignment.answered_at > visit.lease_time:
        raise Conflict("final", "this answer is too old to be corrected")
    assignment.superseded.append([assignment.value, visit.now.isoformat()])
    assignment.value = value
    assignment.save(update_fields=["superseded", "value", "rejected", "read"])
    question.changes += 1
    _judge(visit, question, assignment)
    _reopen(visit, question)


def _reopen(visit: Visit, question: Question) -> None:
    """`done` follows the last refit, so a change after it undoes it."""
    if visit.project.state == visit.project.State.DONE:
        question.save(update_fields=["changes"])
        call_round(visit.project, question)


def _judge(visit: Visit, question: Question, assignment: Assignment) -> None:
    task = assignment.task
    answers = [(assignment.value, visit.skill(question), assignment.suggestion)]
    if task.answers and not task.is_known:
        others = queries.other_answers(task.pk, assignment.pk)
        answers[:0] = [(other.value, row.skill, other.suggestion) for other, row in others]
    if not task.is_known:
        # An answer that followed a suggestion already holds the model's opinion, which must not count twice.
        prompted = task.candidates or any(suggestion is not None for _, _, suggestion in answers)
        prior = None if prompted else stored_estimate(task.prior)
        task.apply(question.policy().judge(prior, [answer[:2] for answer in answers], task.category))
        store_results(
            question, Result.Source.CROWD, [(task.item_id, task.estimate.value, task.estimate.confidence, 0.0)]
        )
        task.answers = len(answers)
    task.changed = question.changes
    sql.save(task, ["estimate", "state", "priority", "places", "leased", "answers", "changed"])
