"""Accuracy of the default policy on recorded crowds, beside a majority vote of five.

A set is a folder with answers.csv (task, worker, label) and truth.csv (task, label). The truth only scores the results.

python benchmarks/savings_recorded.py dog face rte --per-task 2 --seeds 3
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from random import Random
from statistics import fmean

from ccf.formats.answers import read_answers
from ccf.formats.reading import read_rows
from ccf.inference import Record
from ccf.routing import POLICIES
from ccf.routing.replay import replay

OVERLAP = 5
DRAWS = 10


def vote(record: Record, truth: dict[str, str]) -> float:
    """A task with fewer recorded answers than `OVERLAP` votes with all that it has."""
    given, rng = defaultdict(list), Random(0)
    for task, value in zip(record.tasks, record.values, strict=True):
        given[task].append(value)
    draws = ((task, rng.sample(values, min(OVERLAP, len(values)))) for task, values in list(given.items()) * DRAWS)
    return fmean(Counter(drawn).most_common(1)[0][0] == truth[task] for task, drawn in draws)


def measure(folder: Path, per_task: float, seeds: int) -> list[float]:
    kind, record = read_answers(folder / "answers.csv")
    truth = {row.string("task"): row.string("label") for row in read_rows(folder / "truth.csv")}
    rows = (row for row in zip(record.tasks, record.workers, record.values, strict=True) if row[0] in truth)
    record = Record(*zip(*rows, strict=True), labels=record.labels)
    tasks, runs = len(set(record.tasks)), []
    for seed in range(1, seeds + 1):
        policy = POLICIES["adaptive"](kind, record.labels)
        results, used = replay(record, policy, int(per_task * tasks) or None, seed)
        accuracy = sum(result.value == truth[task] for task, result in results.items()) / tasks
        runs.append((len(used) / tasks, sum(result.confidence for result in results.values()) / tasks, accuracy))
    return [*map(fmean, zip(*runs, strict=True)), vote(record, truth)]


def show(name: str, figures: list[float]) -> None:
    print(f"{name:16}", *(f"{figure:10.3f}" for figure in figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--per-task", type=float, default=2, help="the budget; 0 for none")
    parser.add_argument("--seeds", type=int, default=1)
    args = parser.parse_args()
    print(" " * 16, *(f"{name:>10}" for name in ("answers", "confidence", "accuracy", f"vote of {OVERLAP}")))
    table = []
    for folder in args.sets:
        table.append(measure(folder, args.per_task, args.seeds))
        show(folder.name, table[-1])
    show("mean", list(map(fmean, zip(*table, strict=True))))


if __name__ == "__main__":
    main()
