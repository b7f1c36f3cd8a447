"""Runs the real `ccf` command and a real `ccf serve`, each installation with a database of its own."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psycopg


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return found


class Installation:
    def __init__(self, folder, environment):
        self.folder, self.environment = folder, environment
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.server = None

    def run(self, *arguments, fails=False):
        command = [sys.executable, "-m", "ccf", *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, cwd=self.folder, capture_output=True, text=True)
        assert "Traceback" not in done.stderr and bool(done.returncode) == fails, done.stderr
        return done.stderr if fails else done.stdout

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return name

    def start(self, *command):
        with (self.folder / "serve.log").open("w") as log:
            self.server = subprocess.Popen(
                [sys.executable, "-u", "-m", "ccf", *(command or ["serve"]), "--port", str(self.port)],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_for(lambda: "Ctrl-C" in self.log() or self.server.poll() is not None, 240)
        assert self.server.poll() is None, self.log()

    def log(self):
        return (self.folder / "serve.log").read_text()

    def link(self, word):
        return wait_for(lambda: re.search(rf"http://\S+/{word}/\S+", self.log()))[0]

    def kill(self):
        if self.server:
            with suppress(ProcessLookupError):
                os.killpg(self.server.pid, signal.SIGKILL)
            self.server.wait()
            self.server = None

    def call(self, path, token, body=None, method="POST"):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            connection.request(method, f"/api/v1/{path}/", None if method == "GET" else json.dumps(body or {}), headers)
            reply = connection.getresponse()
            text = reply.read()
        finally:
            connection.close()
        assert reply.status < 300, text
        return json.loads(text or "null")


@contextmanager
def installation(folder):
    environment = os.environ | {"CCF_HOME": str(folder / "home")}
    with _database() as url:
        made = Installation(folder, environment | {"DATABASE_URL": url})
        try:
            yield made
        finally:
            made.kill()


@contextmanager
def _database():
    if not (server := os.environ["DATABASE_URL"]):
        yield ""
        return
    name = f"ccf_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server)._replace(path=f"/{name}").geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
