"""CPU time and memory of truth inference on a simulated crowd, beside crowd-kit's Dawid-Skene if it is installed.

python benchmarks/inference_speed.py 200000 10000000
"""

import argparse
import resource
import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from time import process_time

import numpy as np

from ccf.inference import Record, aggregate

OVERLAP = 5
WORKERS = 1000


def simulate(answers: int, labels: int) -> tuple[Record, dict[str, str]]:
    """Five different workers answer each task. Each knows the label with their own chance, and else guesses."""
    rng = np.random.default_rng(0)
    size = answers // OVERLAP
    truth = rng.integers(labels, size=size, dtype=np.int16)
    steps = rng.integers(1, WORKERS // OVERLAP, (size, OVERLAP), np.int16).cumsum(axis=1, dtype=np.int16)
    worker = (steps + rng.integers(WORKERS, size=(size, 1), dtype=np.int16)).ravel() % WORKERS
    knows = rng.random(len(worker), np.float32) < rng.uniform(0.1, 0.9, WORKERS).astype(np.float32)[worker]
    label = np.where(knows, truth.repeat(OVERLAP), rng.integers(labels, size=len(worker), dtype=np.int16))

    def names(prefix: str, count: int) -> np.ndarray:
        return np.fromiter((f"{prefix}{number}" for number in range(count)), object, count)

    tasks, label_names = names("task", size), names("label", labels)
    record = Record(
        tasks.repeat(OVERLAP).tolist(), names("worker", WORKERS)[worker].tolist(), label_names[label].tolist()
    )
    sample = slice(0, 20_000)
    return record, dict(zip(tasks[sample], label_names[truth[sample]], strict=True))


def contenders(record: Record, peer: bool) -> dict[str, Callable[[], tuple[Sequence[str], Sequence[str]]]]:
    """Each starts from strings in its own preferred container, and returns the tasks and their labels."""

    def ours(method: str) -> tuple[Sequence[str], Sequence[str]]:
        inference = aggregate(record, method=method)
        return inference.tasks, inference.estimates.values

    found = {"ccf dawid-skene": lambda: ours("dawid-skene"), "ccf auto": lambda: ours("auto")}
    if peer:
        from crowdkit.aggregation import DawidSkene
        from pandas import DataFrame

        frame = DataFrame({"task": record.tasks, "worker": record.workers, "label": record.values})

        def theirs() -> tuple[Sequence[str], Sequence[str]]:
            labels = DawidSkene().fit_predict(frame)
            return labels.index, labels.to_numpy()

        found["crowd-kit dawid-skene"] = theirs
    return found


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("answers", nargs="+", type=int)
    parser.add_argument("--labels", type=int, default=4)
    parser.add_argument("--repeats", type=int, default=3, help="the best time counts")
    parser.add_argument("--alone", action="store_true", help="leave crowd-kit out")
    args = parser.parse_args()
    print(f"{'answers':>10}  {'method':30}{'CPU s':>8}{'accuracy':>10}{'peak MB so far':>16}")
    for answers in args.answers:
        record, truth = simulate(answers, args.labels)
        for name, run in contenders(record, bool(find_spec("crowdkit")) and not args.alone).items():
            times = []
            for _ in range(args.repeats):
                start = process_time()
                tasks, labels = run()
                times.append(process_time() - start)
            accuracy = sum(truth.get(task) == label for task, label in zip(tasks, labels, strict=True)) / len(truth)
            print(f"{answers:10,}  {name:30}{min(times):8.3f}{accuracy:10.4f}{peak_megabytes():16,.0f}", flush=True)


if __name__ == "__main__":
    main()
