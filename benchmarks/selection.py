"""How many labels each selection needs for 95% of the macro F1 that labelling everything gives.

Each run holds out a random part of the set to score on. A small set gets more runs, as its scores are noisier.

python benchmarks/selection.py FOLDER... [--selections margin entropy]
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from copy import copy
from math import ceil
from pathlib import Path
from statistics import mean

import numpy as np
from labelled import Labelled, load
from sklearn.metrics import f1_score

from ccf.learners.base import Features
from ccf.learners.selection import OVERSAMPLE, SELECTIONS, pick_batch, varied_sample

GOAL = 0.95
FIRST = 40
GROWTH = 1.15  # of the labelled set, in each round
HELD_OUT = 0.3
SCORED = 7500  # items, over all of a set's runs


def split(data: Labelled, seed: int) -> Labelled:
    """Runs take turns, so each has a model of its own."""
    order = np.random.default_rng(seed).permutation(len(data.truth))
    test, train = np.split(order, [round(HELD_OUT * len(order))])
    return data._replace(train=train, test=test, learner=copy(data.learner))


def fit_and_score(data: Labelled, features: Features, rows: np.ndarray) -> float:
    data.learner.fit(features[rows], data.truth[rows], np.ones(len(rows)))
    return f1_score(data.truth[data.test], data.learner.predict(features[data.test]).values, average="macro")


def rounds(data: Labelled, features: Features, selection: str, seed: int) -> Iterator[tuple[int, float]]:
    """The number of labels and the score after each round. `random` is a plain random sample, the baseline."""
    rng = np.random.default_rng(seed)
    rows = data.train[varied_sample([data.documents[row] for row in data.train], FIRST, seed)]
    while len(pool := np.setdiff1d(data.train, rows)):
        yield len(rows), fit_and_score(data, features, rows)
        count = round((GROWTH - 1) * len(rows))
        estimates = data.learner.predict(features[pool])
        doubt = SELECTIONS[selection](estimates, rng)
        picked = np.argsort(-doubt)[: count if selection == "random" else OVERSAMPLE * count]
        documents, categories = [data.documents[row] for row in pool[picked]], np.array(estimates.categories)[picked]
        batch = pick_batch(documents, doubt[picked], categories.tolist(), count, Counter(data.truth[rows]))
        rows = np.append(rows, pool[picked[batch]])
    yield len(rows), fit_and_score(data, features, rows)


def labels_needed(runs: list[Iterator[tuple[int, float]]], goal: float) -> float:
    """Where the mean of the learning curves first reaches the goal."""
    before = (0.0, 0.0)
    for points in zip(*runs, strict=True):
        labels, score = np.mean(points, axis=0)
        if score >= goal:
            return float(np.interp(goal, [before[1], score], [before[0], labels]))
        before = (labels, score)
    return before[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--selections", nargs="+", choices=SELECTIONS, default=["margin"])
    args = parser.parse_args()

    savings: dict[str, list[float]] = {name: [] for name in args.selections}
    for folder in args.folders:
        data = load(folder)
        features = data.learner.encode(data.documents)
        runs = [split(data, seed) for seed in range(ceil(SCORED / (HELD_OUT * len(data.truth))))]
        full = mean(fit_and_score(run, features, run.train) for run in runs)
        needed = {
            name: labels_needed([rounds(run, features, name, seed) for seed, run in enumerate(runs)], GOAL * full)
            for name in ["random", *args.selections]
        }
        print(f"{folder.name}: F1 {full:.3f} with {len(runs[0].train)} labels; random needs {needed['random']:.0f}")
        for name, saved in savings.items():
            saved.append(1 - needed[name] / needed["random"])
            print(f"  {name} needs {needed[name]:.0f}, {saved[-1]:.0%} fewer", flush=True)
    for name, saved in savings.items():
        print(f"On average, {name} needs {mean(saved):.0%} fewer labels than random")


if __name__ == "__main__":
    main()
