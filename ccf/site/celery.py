"""The Celery app. The database says what is due; a message only says to look now."""

import logging
import sqlite3
from contextlib import closing
from functools import partial
from time import monotonic

from celery import Celery
from django.conf import settings
from django.db import transaction

from ccf.site import configure

logger = logging.getLogger(__name__)

configure()
app = Celery("ccf")
app.config_from_object("django.conf:settings", namespace="CELERY")

# After a failed send, requests leave the broker alone for this long rather than each waiting for it.
REST_SECONDS = 10
_resting_until = 0.0


def nudge(job: str, *arguments: int) -> None:
    transaction.on_commit(partial(_send, job, arguments))


def _send(job: str, arguments: tuple[int, ...]) -> None:
    global _resting_until
    if monotonic() < _resting_until:
        return
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            app.send_task(job, arguments, connection=connection, ignore_result=True)
    except Exception as error:  # each broker has errors of its own, and none may fail a worker's request
        _resting_until = monotonic() + REST_SECONDS
        logger.warning("The broker is away (%s); the sweep will find this work.", type(error).__name__)


def prune_broker() -> None:
    """The embedded broker keeps every message that it has delivered."""
    if settings.BROKER_FILE and settings.BROKER_FILE.exists():
        with closing(sqlite3.connect(settings.BROKER_FILE, timeout=30)) as database, database:
            database.execute("DELETE FROM kombu_message WHERE NOT visible")
