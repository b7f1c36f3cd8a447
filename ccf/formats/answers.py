"""Reads recorded answers, with the gold and the texts of their tasks."""

from itertools import chain
from pathlib import Path

from ccf.errors import InputError, located
from ccf.formats.reading import read_rows
from ccf.inference import Record
from ccf.kinds import KINDS
from ccf.kinds.base import Kind


def read_answers(path: Path, encoding: str | None = None, question: str | None = None) -> tuple[Kind, Record]:
    rows = read_rows(path, encoding)
    first = next(rows)
    kind = next((KINDS[name] for name in ("choice", "multi", "spans") if first.column(KINDS[name].column)), None)
    if kind is None:
        raise InputError(f"{path.name}: there is no column label, labels or spans")
    tasks, workers, values = [], [], []
    for row in chain([first], rows):
        if question is None or row.string("question") == question:
            tasks.append(row.string("task"))
            workers.append(row.string("worker"))
            value = row.value(kind.column)
            with located(row.where):
                values.append(kind.parse(value))
    return kind, Record(tasks, workers, values, sorted({mark[-1] for value in values for mark in kind.marks(value)}))
