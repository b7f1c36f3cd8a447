"""Who works on a project."""

from itertools import count as count_from
from random import SystemRandom
from typing import NamedTuple

from django.contrib.auth.models import User
from django.urls import reverse

from ccf.errors import Conflict, InputError
from ccf.site.home import link
from ccf.site.tokens import digest, new_token
from tasks.models import Assignment, Project
from tasks.projects import call_round, lock
from workers.leasing import release
from workers.models import Worker
from workers.visits import visiting

MOST_AT_ONCE = 10_000


class Invitation(NamedTuple):
    name: str
    token: str
    link: str


def task_page(project: Project, token: str) -> str:
    # After the #, a browser keeps the token out of requests, and so out of logs and Referer headers.
    return f"{reverse('work', args=[project.name])}#{token}"


def invite(project: Project, *, count: int = 1, names: list[str] | None = None, group: str = "") -> list[Invitation]:
    """Workers with these names, or else `count` numbered ones."""
    if not 1 <= (len(names) if names else count) <= MOST_AT_ONCE:
        raise InputError(f"invite between 1 and {MOST_AT_ONCE:,} workers at a time")
    with lock(project.pk) as project:
        taken = set(project.workers.values_list("name", flat=True))
        free = (name for number in count_from(1) if (name := f"worker-{number}") not in taken)
        names = [name.strip() for name in names] if names else [next(free) for _ in range(count)]
        for name in names:
            if not 1 <= len(name) <= 200 or len(group) > 200:
                raise InputError("a worker's name has 1 to 200 characters, and a group's at most 200")
            if name in taken:
                raise Conflict("exists", f"there is already a worker called {name!r}")
            taken.add(name)
        tokens, arms = [new_token() for _ in names], _arms(project, group, len(names))
        Worker.objects.bulk_create(
            Worker(project=project, name=name, digest=digest(token), group=group, assisted=assisted)
            for name, token, assisted in zip(names, tokens, arms, strict=True)
        )
    return [Invitation(name, token, link(task_page(project, token))) for name, token in zip(names, tokens, strict=True)]


def _arms(project: Project, group: str, count: int) -> list[bool]:
    """Random, yet each group stays split evenly. Drawn for everybody, since a study may be switched on later."""
    rng, arms = SystemRandom(), list(project.workers.filter(group=group).values_list("assisted", flat=True))
    for _ in range(count):
        lead = 2 * sum(arms) - len(arms)
        arms.append(lead < 0 if lead else rng.random() < 0.5)
    return arms[-count:]


def renew_token(worker: Worker) -> Invitation:
    """The old link stops working; answers and skills stay."""
    token = new_token()
    worker.digest = digest(token)
    worker.save(update_fields=["digest"])
    return Invitation(worker.name, token, link(task_page(worker.project, token)))


def own_invitation(project: Project, user: User) -> Invitation:
    """Lets a member of the project answer tasks."""
    with lock(project.pk):
        if worker := project.workers.filter(user=user).first():
            return renew_token(worker)
        free = not project.workers.filter(name=user.username).exists()
        (invitation,) = invite(project, names=[user.username] if free else None)
        project.workers.filter(name=invitation.name).update(user=user)
        return invitation


def set_blocked(worker: Worker, blocked: bool) -> None:
    """A blocked worker gets no task, and results are worked out without their answers, which are kept."""
    with lock(worker.project_id) as project:
        with visiting(worker) as visit:
            for assignment in visit.leases:
                release(visit, assignment, Assignment.State.RETURNED)
        worker.blocked = blocked
        worker.save(update_fields=["blocked"])
        call_round(project)
