"""A simulated crowd at work on a real project, through the same services as the worker API."""

from collections.abc import Iterator, Mapping
from random import Random
from time import sleep

from ccf.errors import InputError
from ccf.estimates import Value
from ccf.routing.crowd import SimulatedCrowd
from tasks.models import Project
from workers.answering import answer
from workers.invitations import invite
from workers.leasing import offer
from workers.loop import advance
from workers.visits import visiting

TASKS_A_VISIT = 5


def simulate_crowd(
    project: Project, truth: Mapping[str, Mapping[str, Value]], size: int, seed: int = 0
) -> Iterator[int]:
    """Works until the project is done, and yields how many answers each visit gave.

    `truth` has the right values by question and item id. The jobs run here too, so no server is needed.
    """
    questions = list(project.questions.all())
    crowds = {one.pk: SimulatedCrowd(one.kind, list(one.names.values()), size, seed) for one in questions}
    names = crowds[questions[0].pk].names
    invite(project, names=list(names))
    workers, rng = list(project.workers.filter(name__in=names)), Random(seed)
    while Project.objects.get(pk=project.pk).state == Project.State.RUNNING:
        worker, given = rng.choice(workers), 0
        with visiting(worker) as visit:
            while given < TASKS_A_VISIT and (leases := offer(visit).leases):
                question, item = visit.questions[leases[0].question_id], leases[0].task.item
                answer(
                    visit, leases[0], crowds[question.pk].answer(worker.name, item.text, truth[question.name][item.key])
                )
                given += 1
        for question in visit.questions.values():
            if question.round_due or question.refit_due or not given:
                advance(question.pk)
                if failure := question.failures.filter(step="job").first():
                    raise InputError(f"a job failed: {failure.cause}")
        if not given:
            sleep(0.01)
        yield given
