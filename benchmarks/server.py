"""Answers a second through the worker API, and what an import and an export take, beside Label Studio.

Each server has two web processes. Simulated workers ask for a task and answer it as fast as they can, three to an item
in Label Studio, and with routing, gold and adaptive stopping in CCF. With --postgres, both use a new database there.
"""

import argparse
import json
import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from statistics import quantiles
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

import psycopg

LABELS = ["pos", "neg", "neu"]
Cycle = Callable[[], bool]  # one worker gets a task and answers it; False if there was none
# Runs inside Label Studio's own environment, and prints a token for the owner and one for each worker.
PEER_USERS = """
import sys, django
django.setup()
from organizations.models import Organization
from rest_framework.authtoken.models import Token
from users.models import User
people = [User.objects.create_user(email=f"{n}@example.test", password=None) for n in range(int(sys.argv[1]) + 1)]
team = Organization.create_organization(created_by=people[0], title="Team", legacy_api_tokens_enabled=True)
for person in people:
    team.add_user(person)
    User.objects.filter(pk=person.pk).update(active_organization=team)
print(*(Token.objects.get_or_create(user=person)[0].key for person in people))
"""


def make_items(count: int) -> list[dict[str, str]]:
    rng = Random(0)
    return [{"text": f"{n} " + " ".join(f"word{rng.randrange(5000)}" for _ in range(16))} for n in range(count)]


def label_for(text: str, rng: Random) -> str:
    return LABELS[int(text.split()[0]) % 3] if rng.random() < 0.8 else rng.choice(LABELS)


def call(port: int, authorization: str, path: str, body: Any = None) -> Any:
    connection = HTTPConnection("127.0.0.1", port, timeout=900)
    headers = {"Authorization": authorization, "Content-Type": "application/json"}
    connection.request("GET" if body is None else "POST", path, None if body is None else json.dumps(body), headers)
    reply = connection.getresponse()
    text = reply.read()
    connection.close()
    assert reply.status < 400 or reply.status == 404, text[:300]
    return json.loads(text) if reply.status < 300 and text[:1] in b"[{" else None


@contextmanager
def serving(command: Callable[[int], list[Any]], environment: dict[str, str], probe: str) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = subprocess.DEVNULL
    server = subprocess.Popen(command(port), env=environment, stdout=quiet, stderr=quiet, start_new_session=True)
    try:
        for _ in range(1200):
            with suppress(OSError):
                call(port, "", probe)
                break
            time.sleep(0.25)
        yield port
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@contextmanager
def database(server: str | None) -> Iterator[str]:
    if not server:
        yield ""
        return
    name = f"benchmark_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server)._replace(path=f"/{name}").geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"  {what}: {time.perf_counter() - start:.1f} s")


def drive(cycles: list[Cycle], seconds: float, url: str) -> None:
    if url:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("ANALYZE")
    for _ in range(600):  # until the first tasks are open
        if cycles[0]():
            break

    def work(cycle: Cycle) -> list[float]:
        times = []
        while (began := time.perf_counter()) < start + seconds:
            if cycle():
                times.append(time.perf_counter() - began)
        return times

    start = time.perf_counter()
    with ThreadPoolExecutor(len(cycles)) as pool:
        times = [one for found in pool.map(work, cycles) for one in found]
    cuts = quantiles(times, n=100)
    rate = len(times) / (time.perf_counter() - start)
    print(f"  {rate:.1f} answers a second; median {1000 * cuts[49]:.0f} ms, p99 {1000 * cuts[98]:.0f} ms")


def run_ccf(folder: Path, url: str, asked: argparse.Namespace) -> None:
    environment = os.environ | {"CCF_HOME": str(folder), "DATABASE_URL": url, "WEB_CONCURRENCY": "2"}
    command = [sys.executable, "-m", "ccf"]

    def ccf(*arguments: Any) -> str:
        return subprocess.check_output([*command, *map(str, arguments)], env=environment, cwd=folder, text=True)

    question = f'kind = "choice"\nprompt = "?"\nlabels = {json.dumps(LABELS)}\nmodel = "{asked.model}"'
    (folder / "project.toml").write_text(f'name = "p"\n[questions.label]\n{question}')
    gold = [{"text": f"{n} gold", "label": LABELS[n % 3]} for n in range(30)]
    for name, rows in (("items", make_items(asked.items)), ("gold", gold)):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    ccf("create", "project.toml")
    with timed("import"):
        ccf("import", "p", "items.jsonl")
    ccf("import", "p", "gold.jsonl", "--gold")
    ccf("start", "p")

    def worker(port: int, token: str, rng: Random) -> Cycle:
        held = None

        def cycle() -> bool:
            nonlocal held
            held = held or call(port, token, "/api/v1/projects/p/next/", {})["assignment"]
            if not held:
                time.sleep(1)
                return False
            answer = {"value": label_for(held["item"]["text"], rng)}
            held = call(port, token, f"/api/v1/assignments/{held['id']}/answer/", answer)["assignment"]
            return True

        return cycle

    invited = json.loads(ccf("invite", "p", "--count", asked.workers, "--json"))
    with serving(lambda port: [*command, "serve", "--port", str(port)], environment, "/healthz") as port:
        drive([worker(port, f"Bearer {one['token']}", Random(one["name"])) for one in invited], asked.seconds, url)
    with timed("export of every item"):
        ccf("export", "p", "-o", "results.jsonl")


def run_label_studio(folder: Path, url: str, asked: argparse.Namespace) -> None:
    programs, address = Path(asked.label_studio, "bin"), urlsplit(url)
    (source,) = programs.parent.glob("lib/*/site-packages/label_studio")
    environment = os.environ | {
        "PYTHONPATH": str(source),
        "DJANGO_SETTINGS_MODULE": "core.settings.label_studio",
        "DJANGO_DB": "default",
        "POSTGRE_NAME": address.path[1:],
        "POSTGRE_USER": str(address.username),
        "POSTGRE_PASSWORD": address.password or "unused",
        "POSTGRE_HOST": str(address.hostname),
        "POSTGRE_PORT": str(address.port or 5432),
        "LOG_LEVEL": "WARNING",
        **dict.fromkeys(
            ["LABEL_STUDIO_BASE_DATA_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"], str(folder)
        ),
        # It must call nobody.
        **dict.fromkeys(["COLLECT_ANALYTICS", "LATEST_VERSION_CHECK", "DEBUG"], "false"),
        **dict.fromkeys(["FEATURE_FLAGS_OFFLINE", "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN"], "true"),
        **dict.fromkeys(["SENTRY_DSN", "FRONTEND_SENTRY_DSN"], ""),
    }
    subprocess.run(
        [programs / "python", source / "manage.py", "migrate"], env=environment, check=True, capture_output=True
    )
    printed = subprocess.check_output(
        [programs / "python", "-c", PEER_USERS, str(asked.workers)], env=environment, text=True
    )
    owner, *tokens = (f"Token {key}" for key in printed.splitlines()[-1].split())

    def worker(port: int, project: str, token: str, rng: Random) -> Cycle:
        def cycle() -> bool:
            if task := call(port, token, f"{project}/next"):
                value = {"choices": [label_for(task["data"]["text"], rng)]}
                result = [{"from_name": "label", "to_name": "text", "type": "choices", "value": value}]
                call(port, token, f"/api/tasks/{task['id']}/annotations", {"result": result, "lead_time": 1})
            return bool(task)

        return cycle

    choices = "".join(f'<Choice value="{label}"/>' for label in LABELS)
    page = f'<View><Text name="text" value="$text"/><Choices name="label" toName="text">{choices}</Choices></View>'
    gunicorn = [programs / "gunicorn", "core.wsgi:application", "--workers", "2", "--timeout", "900", "--bind"]
    with serving(lambda port: [*gunicorn, f"127.0.0.1:{port}"], environment, "/user/login/") as port:
        made = call(
            port, owner, "/api/projects", {"title": "Benchmark", "maximum_annotations": 3, "label_config": page}
        )
        project, items = f"/api/projects/{made['id']}", make_items(asked.items)
        with timed("import"):
            call(port, owner, f"{project}/import", items)
        drive([worker(port, project, token, Random(token)) for token in tokens], asked.seconds, url)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--workers", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--model", default="none", help="with one, its training shares the cores")
    parser.add_argument("--postgres", metavar="URL", help="a server on which databases may be created")
    parser.add_argument(
        "--label-studio", type=os.path.abspath, metavar="VENV", help="with label-studio and gunicorn installed"
    )
    arguments = parser.parse_args()
    if arguments.label_studio and not arguments.postgres:
        parser.error("--label-studio needs --postgres")
    runs = {"CCF": run_ccf} | ({"Label Studio": run_label_studio} if arguments.label_studio else {})
    for title, run in runs.items():
        print(f"{title}, {arguments.items:,} items, {'PostgreSQL' if arguments.postgres else 'SQLite'}")
        # Away from the checkout, whose package `tasks` would hide Label Studio's.
        with TemporaryDirectory() as scratch, chdir(scratch), database(arguments.postgres) as made_url:
            run(Path(scratch), made_url, arguments)
