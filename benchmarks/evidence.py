"""How well evidence is ranked, what it costs, and what deferring the doubtful cells to people buys.

python benchmarks/evidence.py FOLDER    # with project.toml, documents.jsonl and evidence.jsonl
"""

import argparse
from pathlib import Path
from time import process_time
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from ccf.definition import QuestionDefinition, read_definition
from ccf.estimates import Document, Estimate, Value
from ccf.evidence.files import Validated, documents_by_id, evidence_questions, read_validated, suggest
from ccf.evidence.passages import passages_of
from ccf.formats.reading import read_rows
from ccf.kinds.evidence import labels_of


class Collection(NamedTuple):
    questions: dict[str, QuestionDefinition]
    documents: dict[str, Document]
    truth: Validated

    @classmethod
    def read(cls, folder: Path) -> "Collection":
        questions = evidence_questions(read_definition(folder / "project.toml"))
        documents = documents_by_id(read_rows(folder / "documents.jsonl"))
        found = read_validated(read_rows(folder / "evidence.jsonl"), questions, documents)
        return cls(questions, documents, {id: found.get(id, {}) for id in documents})


class Cell(NamedTuple):
    estimate: Estimate
    truth: Value
    length: int

    def shown(self, count: int) -> bool:
        return any(shows(one["start"], one["end"], self.truth) for one in self.estimate.candidates[:count])

    def validated(self) -> list[str]:
        """What a person who makes no mistake answers from the first three snippets."""
        return labels_of(self.truth) if self.shown(3) else []


def shows(start: int, end: int, truth: Value) -> bool:
    """Whether a snippet holds at least half of a true passage."""
    return any(2 * (min(end, last) - max(start, first)) >= last - first for first, last, _ in truth)


def cells_after(data: Collection, validated: list[str]) -> list[Cell]:
    known = {id: data.truth[id] for id in validated}
    return [
        Cell(estimate, data.truth[id].get(name, []), len(document.text))
        for name, question in data.questions.items()
        for (id, document), estimate in zip(
            data.documents.items(), suggest(name, question, data.documents, known), strict=True
        )
        if id not in known
    ]


def figures(cells: list[Cell]) -> dict[str, float]:
    mentioned = [cell for cell in cells if cell.truth]
    right = np.array([labels_of(cell.estimate.value) == labels_of(cell.truth) for cell in cells])
    confidence = np.array([cell.estimate.confidence for cell in cells])
    gaps = np.bincount((confidence * 10).astype(int), right - confidence)
    firsts = [(cell, cell.estimate.candidates[:3]) for cell in mentioned]
    return {
        "first": np.mean([cell.shown(1) for cell in mentioned]),
        "first three": np.mean([cell.shown(3) for cell in mentioned]),
        "label": np.mean([shown[0]["value"] in labels_of(cell.truth) for cell, shown in firsts]),
        "share read": np.mean(
            [sum(one["end"] - one["start"] for one in shown) / cell.length for cell, shown in firsts]
        ),
        "AUC": roc_auc_score(
            [bool(cell.truth) for cell in cells], [sum(cell.estimate.scores.values()) for cell in cells]
        ),
        "cells right": right.mean(),
        "calibration error": np.abs(gaps).sum() / len(cells),
    }


def deferring(cells: list[Cell], count: int) -> str:
    """The share deferred, and the labels' precision and recall, when people get this many of the least sure cells."""
    cells = sorted(cells, key=lambda cell: cell.estimate.confidence)
    given = [cell.validated() for cell in cells[:count]] + [labels_of(cell.estimate.value) for cell in cells[count:]]
    due = [labels_of(cell.truth) for cell in cells]
    hits = sum(len(set(one) & set(other)) for one, other in zip(given, due, strict=True))
    return f"{count / len(cells):.0%} | {hits / max(sum(map(len, given)), 1):.3f} | {hits / sum(map(len, due)):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--validated", type=int, nargs="+", default=[0, 5, 20], help="how many documents to learn from")
    parser.add_argument("--skip", type=int, default=0, help="documents to pass over before those")
    parser.add_argument("--questions", nargs="+", help="only these")
    parser.add_argument("--functions", nargs="+", help="in place of the project's")
    args = parser.parse_args()

    data = Collection.read(args.folder)
    for name in data.questions.keys() - set(args.questions or data.questions):
        del data.questions[name]
    for question in data.questions.values():
        question.functions = args.functions or question.functions
    for count in args.validated:
        passages_of.cache_clear()
        started = process_time()
        cells = cells_after(data, list(data.documents)[args.skip :][:count])
        found = figures(cells) | {"CPU s a document": (process_time() - started) / len(data.documents)}
        print(f"{count} validated:", ", ".join(f"{name} {figure:.3f}" for name, figure in found.items()))

    print("\n| Deferral | Deferred | Precision | Recall |\n|---|---|---|---|")
    for share in (0, 0.2, 0.4, 0.6, 0.8, 1):
        print(f"| By budget | {deferring(cells, round(share * len(cells)))} |")
    for bar in (0.7, 0.8, 0.9):
        print(f"| Confidence below {bar} | {deferring(cells, sum(cell.estimate.confidence < bar for cell in cells))} |")


if __name__ == "__main__":
    main()
