"""Accuracy and calibration of truth inference on recorded crowds. For label sets and spans, the score is F1.

Each folder has answers.csv and truth.csv (or .jsonl). A tasks.csv is read for its texts, but no model is trained.

python benchmarks/inference_accuracy.py FOLDER... [--overlap 3]
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from random import Random
from statistics import mean

import numpy as np

from ccf.estimates import Value
from ccf.formats.answers import add_gold, read_answers, read_tasks
from ccf.inference import Inference, Record, aggregate
from ccf.inference.calibration import calibration_error
from ccf.kinds.base import Kind

GOLD_TASKS = 50


def load(folder: Path) -> tuple[Kind, Record, dict[str, Value]]:
    documents = read_tasks(folder / "tasks.csv")[0] if (folder / "tasks.csv").exists() else None
    kind, record = read_answers(next(folder.glob("answers.*")), documents=documents)
    return kind, record, dict(add_gold(record, kind, next(folder.glob("truth.*"))).gold)


def thinned(record: Record, overlap: int) -> Record:
    rows = list(zip(record.tasks, record.workers, record.values, strict=True))
    Random(0).shuffle(rows)
    seen: Counter[str] = Counter()
    kept = []
    for row in rows:
        seen[row[0]] += 1
        if seen[row[0]] <= overlap:
            kept.append(row)
    tasks, workers, values = zip(*kept, strict=True)
    return replace(record, tasks=tasks, workers=workers, values=values)


def results(inference: Inference) -> dict[str, Value]:
    return dict(zip(inference.tasks, inference.estimates.values, strict=True))


def score(kind: Kind, found: dict[str, Value], truth: dict[str, Value]) -> float:
    due = {(task, mark) for task, value in truth.items() for mark in kind.marks(value)}
    given = {(task, mark) for task in truth.keys() & found for mark in kind.marks(found[task])}
    return 2 * len(due & given) / (len(due) + len(given))


def miscalibration(inference: Inference, truth: dict[str, Value]) -> float:
    rows = [row for row, task in enumerate(inference.tasks) if task in truth]
    right = [inference.estimates.values[row] == truth[inference.tasks[row]] for row in rows]
    return calibration_error(inference.estimates.confidence[rows], np.array(right))


def measure(kind: Kind, record: Record, truth: dict[str, Value]) -> dict[str, float]:
    inferences = {method: aggregate(record, kind=kind.name, method=method) for method in kind.methods}
    figures = {method: score(kind, results(inference), truth) for method, inference in inferences.items()}
    if "dawid-skene" in kind.methods and find_spec("crowdkit"):
        from crowdkit.aggregation import DawidSkene
        from pandas import DataFrame

        frame = DataFrame({"task": record.tasks, "worker": record.workers, "label": record.values})
        figures["crowd-kit"] = score(kind, DawidSkene().fit_predict(frame).to_dict(), truth)
    if len(truth) >= 2 * GOLD_TASKS:
        gold = dict(Random(0).sample(sorted(truth.items()), GOLD_TASKS))
        rest = {task: value for task, value in truth.items() if task not in gold}
        figures["error"] = miscalibration(inferences["auto"], rest)
        figures["with gold"] = miscalibration(aggregate(replace(record, gold=gold), kind=kind.name), rest)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--overlap", type=int, help="keep this many random answers of each task")
    args = parser.parse_args()
    columns = defaultdict(list)
    for folder in args.folders:
        kind, record, truth = load(folder)
        figures = measure(kind, thinned(record, args.overlap) if args.overlap else record, truth)
        print(f"{folder.name:14}", *(f"{name} {figure:.3f}" for name, figure in figures.items()), sep="  ", flush=True)
        for name, figure in figures.items():
            columns[name].append(figure)
    print(f"{'mean':14}", *(f"{name} {mean(column):.4f}" for name, column in columns.items()), sep="  ")


if __name__ == "__main__":
    main()
