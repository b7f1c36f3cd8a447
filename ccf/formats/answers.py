"""Reads recorded answers, with the gold and the texts of their tasks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from sys import intern
from unicodedata import normalize

import numpy as np

from ccf.errors import InputError, located, unknown
from ccf.estimates import Document, Value
from ccf.formats.reading import Row, is_blank, read_rows
from ccf.inference import Record
from ccf.inference.arrays import encode
from ccf.kinds import KINDS, QUESTION_KINDS
from ccf.kinds.base import Kind


def read_answers(
    path: Path,
    encoding: str | None = None,
    question: str | None = None,
    *,
    kind_name: str | None = None,
    documents: Mapping[str, Document] | None = None,
) -> tuple[Kind, Record]:
    """In the file's order, less blocked workers'. The values' column tells their kind, unless one is named."""
    documents = documents or {}
    rows = _of_question(read_rows(path, encoding), question)
    first = next(rows)
    column, kind = _value_column(first)
    kind = KINDS[kind_name] if kind_name else kind
    tasks, workers, values = [], [], []
    labels: set[str] = set()
    # Millions of rows hold few different cells, so each is parsed once and stored once.
    parsed: dict[tuple[str, str | None], Value] = {}
    for row in chain([first], rows):
        if "blocked" in row.cells and row.optional("blocked").casefold() == "true":  # in a project's export
            continue
        task, cell = _name(row, "task"), row.value(column)
        text = documents[task].text if task in documents else None
        if not isinstance(cell, str) or (value := parsed.get((cell, text))) is None:
            value = _parse(row, column, kind, text)
            labels.update(mark[-1] for mark in kind.marks(value))
            if isinstance(cell, str):
                parsed[cell, text] = value
        tasks.append(task)
        workers.append(_name(row, "worker"))
        values.append(value)
    if not tasks:
        raise InputError(f"{path.name}: every answer is a blocked worker's")
    if documents and documents.keys().isdisjoint(tasks):
        raise InputError(f"{path.name}: none of its tasks has a text; the first is {tasks[0]!r}")
    return kind, Record(tasks, workers, values, sorted(labels), documents=documents)


def drop_superseded(record: Record) -> Record:
    """Keeps the last of a worker's answers to one task, since a correction follows what it corrects."""
    workers, worker = encode(record.workers)
    pairs = encode(record.tasks)[1].astype(np.int64) * len(workers) + worker
    order = np.argsort(pairs, kind="stable")
    superseded = order[:-1][np.diff(pairs[order]) == 0]
    if not len(superseded):
        return record
    tasks, workers, values = (
        np.delete(np.fromiter(column, object, len(column)), superseded).tolist()
        for column in (record.tasks, record.workers, record.values)
    )
    return replace(record, tasks=tasks, workers=workers, values=values)


def lookalikes(labels: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pairs of labels that were probably meant as one. They are not merged, since `a` and `A` may both be meant."""
    seen: dict[str, str] = {}
    for label in labels:
        if (first := seen.setdefault(normalize("NFKC", label).casefold().rstrip(".。"), label)) != label:
            yield first, label


def read_tasks(path: Path, encoding: str | None = None) -> tuple[dict[str, Document], dict[str, str]]:
    """The texts by task, and the categories if there is such a column."""
    documents: dict[str, Document] = {}
    categories = {}
    for row in read_rows(path, encoding):
        task = _task(row)
        if not is_blank(row.value("text")) and documents.setdefault(task, row.document()) != row.document():
            raise InputError(f"{row.where}: the task {task!r} has another text further up")
        if category := row.optional("category").strip():
            categories[task] = category
    return documents, categories


def add_gold(
    record: Record, kind: Kind, path: Path, encoding: str | None = None, question: str | None = None
) -> Record:
    """The right values are in a column named after the question or the kind. A blank one is not known."""
    gold: dict[str, Value] = {}
    spellings = {label.casefold(): label for label in record.labels}
    labels: set[str] = set()
    for row in read_rows(path, encoding):
        column = (question and row.column(question)) or row.column(kind.column) or _value_column(row)[0]
        if is_blank(row.value(column)):
            continue
        task = _task(row)
        value = _parse(row, column, kind, record.documents[task].text if task in record.documents else None)
        typed = {mark[-1] for mark in kind.marks(value)}
        names = {label: label if label in record.labels else spellings.get(label.casefold(), label) for label in typed}
        labels.update(names.values())
        value = kind.relabel(value, names)
        if gold.setdefault(task, value) != value:
            raise InputError(f"{row.where}: the task {task!r} has another right value further up")

    with located(path.name):
        if gold.keys().isdisjoint(record.tasks):
            raise InputError(f"it has no right value for any answered task, such as {record.tasks[0]!r}")
        if labels and len(record.labels) > 1 and labels.isdisjoint(record.labels):
            raise unknown("label", min(labels), record.labels)
    return replace(record, gold=gold, labels=sorted(labels.union(record.labels)))


def _of_question(rows: Iterator[Row], question: str | None) -> Iterator[Row]:
    first = next(rows)
    if question is None and first.column("question") is None:
        yield from chain([first], rows)
        return
    wanted, seen = question or _name(first, "question"), set()
    for row in chain([first], rows):
        seen.add(name := _name(row, "question"))
        if name == wanted:
            yield row
        elif question is None:
            raise InputError(
                f"{row.where}: the file has several questions, {wanted!r} and {name!r}; pick one with --question"
            )
    if wanted not in seen:
        with located(first.file):
            raise unknown("question", wanted, sorted(seen))


def _value_column(row: Row) -> tuple[str, Kind]:
    """An export of several questions has a column for each kind, of which a row fills one."""
    kinds = {KINDS[name].column: KINDS[name] for name in QUESTION_KINDS}
    present = [column for column in kinds if row.column(column)]
    if not present:
        raise InputError(
            f"{row.where}: one column must be named {' or '.join(map(repr, kinds))}; "
            f"there are only {', '.join(map(repr, row.cells))}"
        )
    column = next((column for column in present if not is_blank(row.value(column))), present[0])
    return column, kinds[column]


def _parse(row: Row, column: str, kind: Kind, text: str | None) -> Value:
    cell = row.value(column)
    with located(row.where):
        return kind.parse(cell, text=text)


def _task(row: Row) -> str:
    """A file of items, as `ccf import` takes it, calls them by `id`."""
    return _name(row, "id" if row.column("id") and not row.column("task") else "task")


def _name(row: Row, column: str) -> str:
    return intern(row.string(column).strip())
