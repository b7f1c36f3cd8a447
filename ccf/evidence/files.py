"""Evidence for a project file's questions, from files and with no database."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np

from ccf.definition import NO_MODEL, ProjectDefinition, QuestionDefinition
from ccf.errors import InputError, located, unknown
from ccf.estimates import Document, Estimates, Value
from ccf.formats.reading import Row, is_blank
from ccf.kinds.evidence import evidence
from ccf.learners.base import make_learner

# By document, then by question.
Validated: TypeAlias = Mapping[str, Mapping[str, Value]]


def evidence_questions(project: ProjectDefinition) -> dict[str, QuestionDefinition]:
    questions = {name: question for name, question in project.questions.items() if question.kind == evidence.name}
    if not questions:
        raise InputError(f'the project {project.name} has no question with kind = "{evidence.name}"')
    return questions


def documents_by_id(rows: Iterable[Row]) -> dict[str, Document]:
    documents: dict[str, Document] = {}
    for number, row in enumerate(rows, 1):
        if (id := row.string("id") if row.column("id") else str(number)) in documents:
            raise InputError(f"{row.where}: the id {id!r} appears twice")
        documents[id] = row.document()
    return documents


def read_validated(
    rows: Iterable[Row], questions: Mapping[str, QuestionDefinition], documents: Mapping[str, Document]
) -> Validated:
    """A row with no value only says that its document was validated."""
    validated: dict[str, dict[str, Value]] = defaultdict(dict)
    for row in rows:
        if (id := row.string("id")) not in documents:
            raise InputError(f"{row.where}: there is no document with the id {id!r}")
        values = validated[id]
        if is_blank(row.value("value")):
            continue
        name, span = row.string("question").strip(), [_offset(row, "start"), _offset(row, "end"), row.value("value")]
        with located(row.where):
            if name not in questions:
                raise unknown("evidence question", name, questions)
            values.setdefault(name, []).extend(
                evidence.parse([span], text=documents[id].text, labels=questions[name].labels)
            )
    return dict(validated)


def _offset(row: Row, name: str) -> int:
    try:
        return int(row.string(name).strip().removesuffix(".0"))  # a data frame with an empty cell writes 12.0
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{row.where}: {name} must be a whole number, not {row.string(name)!r:.40}") from None


def suggest(
    name: str, question: QuestionDefinition, documents: Mapping[str, Document], validated: Validated
) -> Estimates:
    """An estimate for every document. A validated one with no evidence for the question does not mention it."""
    model = evidence.default_model if question.model in (None, NO_MODEL) else question.model
    learner = make_learner(str(model), evidence.name, question.labels, question.options())
    learner.read(texts := list(documents.values()))
    features = learner.encode(texts)
    known = {row: validated[id].get(name, []) for row, id in enumerate(documents) if id in validated}
    learner.fit(features[np.array(list(known), dtype=int)], list(known.values()), np.ones(len(known)))
    return learner.predict(features)
