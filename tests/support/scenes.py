"""Builds projects for tests that run in this process, and plays their workers through the worker API."""

from datetime import timedelta
from functools import partial
from random import Random

from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from ccf.definition import ProjectDefinition, validate
from ccf.formats.reading import Row
from tasks.importing import import_items
from tasks.models import Member, Project
from tasks.projects import create_project, start_project
from workers.invitations import invite
from workers.loop import advance
from workers.models import Worker

WORDS = {
    "sea": ["wave", "ship", "harbour", "tide", "sail", "salt"],
    "farm": ["barn", "plough", "wheat", "cow", "hay", "field"],
    "town": ["street", "tram", "shop", "crowd", "lamp", "square"],
}
LABELS = list(WORDS)


def texts(count, *, noise=0, seed=0):
    """Rows whose label can be learnt from their words. `noise` adds that many words of any label."""
    rng, rows = Random(seed), []
    for number in range(count):
        label = LABELS[number % 3]
        words = rng.sample(WORDS[label], 3) + [rng.choice(WORDS[rng.choice(LABELS)]) for _ in range(noise)]
        rows.append({"id": str(number), "text": f"{' '.join(words)} {number}", "label": label})
    return rows


def truth_of(text):
    return LABELS[int(text.split()[-1]) % 3]


def as_rows(cells):
    return [Row("items.jsonl", line, row) for line, row in enumerate(cells, 1)]


def make_project(items=6, *, gold=0, start=True, question=None, noise=0, **settings):
    """One choice question named `label`, for people only unless `question` names a model."""
    asked = {"kind": "choice", "prompt": "Where?", "labels": LABELS, "model": "none"} | (question or {})
    project = create_project(validate(ProjectDefinition, {"name": "test", "questions": {"label": asked}} | settings))
    if isinstance(items, int):
        rows = texts(items + gold, noise=noise)
        items = [{"id": row["id"], "text": row["text"]} for row in rows[:items]]
        if gold:
            import_items(project, as_rows(rows[len(items) :]), gold=True)
    if items:
        import_items(project, as_rows(items))
        if start:
            start_project(project)
            run_jobs(project)
    return Project.objects.get(pk=project.pk)


def run_jobs(project):
    """Does what Celery would, and returns the project as it then is."""
    for question in project.questions.all():
        advance(question.pk)
    assert not [one.cause for question in project.questions.all() for one in question.failures.filter(step="job")]
    return Project.objects.get(pk=project.pk)


def signed_in(project=None, role="owner", name=None):
    user = User.objects.create_user(name or f"user-{User.objects.count()}", is_staff=True)
    if project:
        Member.objects.create(project=project, user=user, role=role)
    client = Client()
    client.force_login(user)
    client.user = user
    return client


class Person:
    """A worker with a token."""

    def __init__(self, project, group=""):
        (self.invitation,) = invite(project, group=group)
        self.project, self.name = project, self.invitation.name
        self.client = Client(headers={"Authorization": f"Bearer {self.invitation.token}"})

    @property
    def worker(self):
        return Worker.objects.get(project=self.project, name=self.name)

    def post(self, path, **body):
        return self.client.post(f"/api/v1/{path}/", body, content_type="application/json")

    def next(self, **body):
        reply = self.post(f"projects/{self.project.name}/next", **body)
        assert reply.status_code == 200, reply.content
        return reply.json()

    def take(self):
        return self.next()["assignment"]

    def answer(self, assignment, value, **body):
        return self.post(f"assignments/{assignment['id']}/answer", value=value, **body)

    def work(self, answer=truth_of, most=10_000):
        """Answers until there is no task or `most` are done, and returns the texts seen."""
        seen, assignment = [], self.take()
        while assignment and len(seen) < most:
            seen.append(assignment["item"]["text"])
            reply = self.answer(assignment, answer(seen[-1]))
            assert reply.status_code == 200, reply.content
            assignment = reply.json()["assignment"]
        return seen


def finish(project, people, answer=lambda person, text: truth_of(text), turns=400):
    """The people take turns, with the jobs in between, until the project is done."""
    for _ in range(turns):
        if not any([person.work(partial(answer, person), most=8) for person in people]):  # noqa: C419
            project.questions.update(welcomed_at=timezone.now() - timedelta(minutes=10))  # work has waited
        if (project := run_jobs(project)).state == "done":
            return project
    raise AssertionError("the project did not finish")
