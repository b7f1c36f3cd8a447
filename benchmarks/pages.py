"""How long each operator page takes on a large project with a simulated crowd.

It builds the project in CCF_HOME (or DATABASE_URL) on its first run, so point that at a scratch place.
"""

import argparse
import time
from random import Random
from statistics import median

from ccf.site import open_database

LABELS = ["sea", "farm", "town", "war", "trade"]
PAGES = [
    "",
    "learning.svg",
    "items/",
    "items/?q=word17",
    "items/?label=farm&source=crowd&below=0.9",
    "items/?order=doubt",
    "items/?page=1500",
    "items/77/",
    "workers/",
    "workers/?order=flagged",
    "workers/{worker}/",
    "workers/{worker}/accuracy.svg",
    "review/",
    "review/?queue=gold",
    "report/",
    "gold/",
    "export/",
    "settings/",
    "questions/label/",
]


def build(items: int, overlap: int, workers: int) -> None:
    from django.utils import timezone

    from ccf.definition import ProjectDefinition, validate
    from ccf.formats.reading import Row
    from tasks import sql
    from tasks.importing import import_items
    from tasks.models import Assignment
    from tasks.projects import create_project, lock, start_project
    from tasks.rounds import create_tasks
    from workers.invitations import invite
    from workers.loop import advance

    rng = Random(0)
    asked = {"kind": "choice", "prompt": "Which?", "labels": LABELS, "overlap": overlap, "model": "none"}
    project = create_project(validate(ProjectDefinition, {"name": "large", "questions": {"label": asked}}))
    texts = enumerate(" ".join(f"word{rng.randrange(5000)}" for _ in range(16)) for _ in range(items))
    rows = (Row("", n, {"id": n, "text": text, "label": LABELS[n % 5] if n < 100 else ""}) for n, text in texts)
    import_items(project, rows, gold=True)
    invite(project, count=workers)
    skill = {id: rng.uniform(0.5, 0.95) for id in project.workers.values_list("id", flat=True)}
    question, now, ids = project.questions.get(), timezone.now(), list(skill)
    with lock(project.pk):
        create_tasks(question, list(project.items.all()), {})
        answers = [
            (task, worker, str(position % 5 if rng.random() < skill[worker] else rng.randrange(5)))
            for task, position, state in question.tasks.values_list("id", "item__position", "state")
            for worker in rng.sample(ids, 25 if state == "gold" else overlap)
        ]
        same = {"question": question.pk, "state": "answered", "reason": "simulated", "superseded": [], "problem": ""}
        same |= dict.fromkeys(["leased_at", "expires_at", "answered_at"], now)
        stored = ((*one, n, rng.uniform(2, 20), *same.values()) for n, one in enumerate(answers, 2))
        sql.insert(Assignment, ["task", "worker", "value", "sequence", "seconds", *same], stored)
        question.tasks.update(begun=True)
        project.questions.update(answered=len(answers), spent=len(answers), changes=len(answers) + 1)
    start_project(project)
    advance(question.pk)


def measure(repeats: int) -> None:
    from django.contrib.auth.models import User
    from django.db import connection
    from django.test import Client

    from tasks.models import Project

    project, client = Project.objects.get(name="large"), Client(headers={"Host": "localhost"})
    client.force_login(User.objects.get_or_create(username="benchmark", is_superuser=True)[0])
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum would have
    print(f"{connection.vendor}: {project.item_count:,} items, {project.questions.get().answered:,} answers")
    print(f"{'page':45}{'first ms':>10}{'median ms':>11}")
    for page in PAGES:
        url, times = f"/projects/large/{page}".format(worker=project.workers.earliest("id").pk), []
        for _ in range(repeats):
            start = time.perf_counter()
            assert client.get(url).status_code == 200, url
            times.append(1000 * (time.perf_counter() - start))
        print(f"{page or 'overview':45}{times[0]:10.0f}{median(times):11.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--overlap", type=int, default=3)
    parser.add_argument("--workers", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    open_database()
    from tasks.models import Project

    if not Project.objects.filter(name="large").exists():
        build(arguments.items, arguments.overlap, arguments.workers)
    measure(arguments.repeats)
