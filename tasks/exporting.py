"""A project's results and answers, streamed in batches so that memory stays flat."""

from collections.abc import Iterable, Iterator

from ccf.definition import RESULT_SUFFIXES
from ccf.errors import InputError, located
from ccf.formats.cells import layout_of
from ccf.formats.conll import conll_lines
from ccf.formats.writing import WRITERS
from tasks.models import Assignment, Project, Question, Result, Task
from tasks.projects import find_question
from tasks.sql import BATCH

FORMATS = [*WRITERS, "conll"]


def export(project: Project, format: str, *, answers: bool = False, question: str | None = None) -> Iterator[str]:
    """Refuses a wrong request at once, before the first piece of text is asked for."""
    questions = [find_question(project, question)] if question else list(project.questions.all())
    if format == "conll":
        tagged = [one for one in questions if one.kind.column == "spans"]
        if answers or not tagged:
            raise InputError("CoNLL holds the results of a spans question, and nothing else")
        if len(tagged) > 1:
            raise InputError(f"CoNLL holds one question; name it: {', '.join(one.name for one in tagged)}")
        return _conll(project, tagged[0])
    if answers:
        values = list(dict.fromkeys(one.kind.column for one in questions))
        columns = ["task", "question", "worker", *values, "gold", "suggested", "blocked", "seconds", "time", "reason"]
        columns += ["rejected", "read"]
        return WRITERS[format](columns, _answers(questions, values))
    results = _result_columns(questions)
    return WRITERS[format](["id", "text", *column_names(project).values(), *results], _results(project, questions))


def _result_columns(questions: Iterable[Question]) -> list[str]:
    return [
        one.name + suffix for one in questions for suffix in (*layout_of(one.kind_name).suffixes, *RESULT_SUFFIXES[1:])
    ]


def column_names(project: Project) -> dict[str, str]:
    """What each of the items' own columns is called in an export: the same, unless a result has that name."""
    reserved = set(map(str.casefold, ["id", "text", *_result_columns(project.questions.all())]))
    names, taken = {}, reserved | set(map(str.casefold, project.columns))
    for column in project.columns:
        name = column
        if name.casefold() in reserved:
            while name.casefold() in taken:
                name += "_imported"
            taken.add(name.casefold())
        names[column] = name
    return names


def _items(project: Project, questions: list[Question]) -> Iterator[tuple[str, str, dict, list[tuple | None]]]:
    for start in range(0, project.item_count, BATCH):
        batch = project.items.filter(position__gte=start, position__lt=start + BATCH)
        items = list(batch.order_by("position").values_list("id", "key", "text", "title", "columns"))
        found = Result.objects.filter(item__in=[item[0] for item in items])
        fields = ("item", "question", "value", "confidence", "source", "certified")
        results = {row[:2]: row[2:] for row in found.values_list(*fields)}
        for id, key, text, title, columns in items:
            yield key, text, columns | {"title": title}, [results.get((id, question.pk)) for question in questions]


def _results(project: Project, questions: list[Question]) -> Iterator[list[object]]:
    for key, text, columns, results in _items(project, questions):
        row: list[object] = [key, text, *map(columns.get, project.columns)]
        for question, result in zip(questions, results, strict=True):
            layout = layout_of(question.kind_name)
            if result:
                row += [*layout.cells(question.named(result[0]), text), round(result[1], 4), *result[2:]]
            else:
                row += [None] * (len(layout.suffixes) + 3)
        yield row


def _conll(project: Project, question: Question) -> Iterator[str]:
    for key, text, _, (result,) in _items(project, [question]):
        if result:  # an item with no result is left out, since O would claim that it holds no entity
            with located(f"item {key!r}"):
                yield "".join(conll_lines(text, question.named(result[0])))


def _answers(questions: list[Question], value_columns: list[str]) -> Iterator[list[object]]:
    fields = ("task__item__key", "worker__name", "value", "task__state", "suggestion", "worker__blocked", "seconds")
    for question in questions:
        answered = question.assignments.filter(state=Assignment.State.ANSWERED).order_by("sequence")
        rows, last = answered.values_list(*fields, "answered_at", "reason", "rejected", "read", "sequence"), 0
        while batch := list(rows.filter(sequence__gt=last)[:BATCH]):
            last = batch[-1][-1]
            for key, worker, value, state, suggestion, blocked, seconds, time, reason, rejected, read, _ in batch:
                values = [question.named(value) if name == question.kind.column else None for name in value_columns]
                facts = [state == Task.State.GOLD, suggestion is not None, blocked, round(seconds, 2)]
                facts += [time.isoformat(timespec="seconds"), reason, question.named(rejected), read]
                yield [key, question.name, worker, *values, *facts]
