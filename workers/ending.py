"""When a project is done. It never waits for a reviewer, or for invited workers who stay away."""

from django.db.models import Exists, OuterRef, Sum
from django.utils import timezone

from tasks.models import Assignment, Project, Question, Task
from tasks.projects import lock
from workers.leasing import LAPSED, patience


def is_exhausted(question: Question) -> bool:
    """No answer is on its way, and none can be bought from the workers who are here."""
    project = question.project
    if question.spent > question.answered:
        return False
    if project.budget is not None and project.questions.aggregate(all=Sum("answered"))["all"] >= project.budget:
        return True
    if not question.closed:
        return False
    open_tasks = question.tasks.filter(state=Task.State.OPEN)
    if not open_tasks.exists():
        return True
    skipped = Assignment.objects.filter(task=OuterRef("pk"), state=Assignment.State.SKIPPED)
    if open_tasks.filter(~Exists(skipped), answers=0).exists():
        return False  # every task is seen by a person
    workers = project.workers.filter(blocked=False)
    lately = timezone.now() - 1.5 * patience(question)
    had = Assignment.objects.filter(task=OuterRef("pk"), worker__blocked=False).exclude(state__in=LAPSED)
    if question.overlap and open_tasks.filter(~Exists(had[question.overlap - 1 :])).exists():
        return False  # a fixed overlap is exact: only a skip lets a task end with fewer answers
    if question.dry and (question.answered_at or lately) <= lately:
        workers = workers.filter(seen_at__gt=lately)  # one who comes later reopens the project
    return not any(open_tasks.filter(~Exists(had.filter(worker=worker))).exists() for worker in workers)


def finish_if_over(project: Project) -> None:
    if _is_over(project):
        with lock(project.pk) as project:
            if _is_over(project):
                project.state = Project.State.DONE
                project.save(update_fields=["state"])


def _is_over(project: Project) -> bool:
    return project.state == Project.State.RUNNING and all(
        question.learnt == question.changes and question.closed != Question.Closed.AUDIT and is_exhausted(question)
        for question in project.questions.all()
    )
