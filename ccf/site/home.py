"""The folder `CCF_HOME`, and the few facts that are kept there outside the database."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DEFAULT_URL = "http://127.0.0.1:8000"


def home() -> Path:
    folder = Path(os.environ.get("CCF_HOME") or "~/.ccf").expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def file_lock(folder: Path, name: str, *, wait: bool) -> Iterator[bool]:
    """Yields whether the lock was had. Waiters queue in the kernel, where lock libraries would poll."""
    (folder / "locks").mkdir(exist_ok=True)
    with (folder / "locks" / name).open("ab", buffering=0) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield False
        else:
            yield True


def secret_key() -> str:
    if key := os.environ.get("CCF_SECRET_KEY"):
        return key
    path = home() / "secret-key"
    with file_lock(home(), "secret-key", wait=True):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


def remember_url(url: str) -> None:
    """Lets other commands print links to where the server last listened."""
    (home() / "url").write_text(url)


def link(path: str) -> str:
    remembered = home() / "url"
    base = os.environ.get("CCF_PUBLIC_URL") or (remembered.read_text() if remembered.exists() else DEFAULT_URL)
    return base.rstrip("/") + path
