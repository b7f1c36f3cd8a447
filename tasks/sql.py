"""Plain SQL for statements that are many or frequent, where the ORM takes ten times as long as the database."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import Any, TypeVar

from django.db import connection
from django.db.models import DateTimeField, Field, JSONField, Model

T = TypeVar("T")
# Rows written under one hold of a project's lock, so that workers never wait long for a job.
BATCH = 2000

_encode = json.JSONEncoder(ensure_ascii=False).encode


def batched(values: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


class Select:
    """A query that is put together once. Each row it finds is a list with an instance of each model.

    In `rest`, which follows FROM, a table is called by its model's name in lower case.
    """

    def __init__(self, models: Sequence[type[Model]], rest: str, *, without: Collection[str] = ()) -> None:
        self.fields = {model: [one for one in model._meta.fields if one.name not in without] for model in models}
        self.rest = rest

    @cached_property
    def _plan(self) -> tuple[str, list[tuple[int, Callable[..., Any], Any]]]:
        columns = [
            field.get_col(str(model._meta.model_name)) for model, fields in self.fields.items() for field in fields
        ]
        converters = [
            (index, convert, column)
            for index, column in enumerate(columns)
            for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
        ]
        names = ", ".join(f'{column.alias}."{column.target.column}"' for column in columns)
        return f"SELECT {names} FROM {self.rest}", converters

    def __call__(self, *parameters: Any, lock: bool = False) -> list[list[Any]]:
        statement, converters = self._plan
        if lock and connection.features.has_select_for_update:  # SQLite's transactions are exclusive as they are
            statement += " FOR NO KEY UPDATE"
        with connection.cursor() as cursor:
            cursor.execute(statement, parameters)
            rows = list(map(list, cursor.fetchall()))
        for row in rows:
            for index, convert, column in converters:
                row[index] = convert(row[index], column, connection)
        names = {model: [field.attname for field in fields] for model, fields in self.fields.items()}
        return [
            [model.from_db("default", own, list(islice(cells, len(own)))) for model, own in names.items()]
            for cells in map(iter, rows)
        ]


def insert(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]], conflict: str = "") -> None:
    """`conflict` is an ON CONFLICT clause, in which the table is called `old`."""
    columns, marks = ", ".join(_columns(model, fields)), ", ".join(["%s"] * len(fields))
    _run(f"INSERT INTO {model._meta.db_table} AS old ({columns}) VALUES ({marks}) {conflict}", model, fields, rows)


def update(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Each row has the fields' values, then its id."""
    settings = ", ".join(f"{column} = %s" for column in _columns(model, fields))
    _run(f"UPDATE {model._meta.db_table} SET {settings} WHERE id = %s", model, fields, rows)


def save(instance: Model, fields: Sequence[str]) -> None:
    update(type(instance), fields, [[*(getattr(instance, name) for name in fields), instance.pk]])


def analyze(*models: type[Model]) -> None:
    """Until PostgreSQL's own daemon notices, it plans for a table that has grown as if it had not."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(model._meta.db_table for model in models)}")


@cache
def _fields(model: type[Model]) -> dict[str, Field]:
    return {field.name: field for field in model._meta.fields}


def _columns(model: type[Model], fields: Sequence[str]) -> list[str]:
    return [f'"{_fields(model)[name].column}"' for name in fields]


def _run(statement: str, model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    adapters: dict[type, Callable[[Any], Any]] = {
        JSONField: _encode,
        DateTimeField: connection.ops.adapt_datetimefield_value,
    }
    prepared = list(map(list, rows))
    for index, name in enumerate(fields):
        if adapt := adapters.get(type(_fields(model)[name])):
            for row in prepared:
                if row[index] is not None:
                    row[index] = adapt(row[index])
    if prepared:
        with connection.cursor() as cursor:
            if len(prepared) == 1:  # PostgreSQL's driver would set up a pipeline for it
                cursor.execute(statement, prepared[0])
            else:
                cursor.executemany(statement, prepared)
