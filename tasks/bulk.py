"""Plain SQL for writes that are many or frequent, where the ORM would take longer than the database."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db import connection, models

T = TypeVar("T")
# Rows written under one hold of a project's lock, so that workers never wait long for a job.
BATCH = 2000

_encode = json.JSONEncoder(ensure_ascii=False).encode


def batched(values: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def insert(model: type[models.Model], fields: Sequence[str], rows: Iterable[Sequence[Any]], conflict: str = "") -> None:
    """`conflict` is an ON CONFLICT clause, in which the table is called `old`."""
    columns, marks = ", ".join(_columns(model, fields)), ", ".join(["%s"] * len(fields))
    _run(f"INSERT INTO {model._meta.db_table} AS old ({columns}) VALUES ({marks}) {conflict}", model, fields, rows)


def update(model: type[models.Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Each row has the fields' values, then its id."""
    settings = ", ".join(f"{column} = %s" for column in _columns(model, fields))
    _run(f"UPDATE {model._meta.db_table} SET {settings} WHERE id = %s", model, fields, rows)


def _fields(model: type[models.Model], names: Sequence[str]) -> list[models.Field]:
    by_name = {field.name: field for field in model._meta.fields}
    return [by_name[name] for name in names]


def _columns(model: type[models.Model], fields: Sequence[str]) -> list[str]:
    return [connection.ops.quote_name(str(field.column)) for field in _fields(model, fields)]


def _run(sql: str, model: type[models.Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    adapters: dict[type, Callable[[Any], Any]] = {
        models.JSONField: _encode,
        models.DateTimeField: connection.ops.adapt_datetimefield_value,
    }
    prepared = list(map(list, rows))
    for index, field in enumerate(_fields(model, fields)):
        if adapt := adapters.get(type(field)):
            for row in prepared:
                if row[index] is not None:
                    row[index] = adapt(row[index])
    if prepared:
        with connection.cursor() as cursor:
            cursor.executemany(sql, prepared)
