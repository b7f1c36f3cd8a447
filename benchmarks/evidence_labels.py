"""The label model's accuracy on recorded votes, beside majority vote, and beside Snorkel if that is installed.

python benchmarks/evidence_labels.py FOLDER    # with NAME.jsonl (split, votes, label) and NAME.labels.json

The peers use the verdicts too, as far as they can: for the labels' shares, and to break ties.
"""

import argparse
import json
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ccf.evidence.label_model import Items, corrected, weights_from_agreement
from ccf.evidence.ranking import label_spreads
from ccf.formats.reading import read_rows


def as_options(votes: np.ndarray, labels: int) -> tuple[np.ndarray, Items]:
    """A row per item and label, with a column per function and then one per label."""
    cast = (votes[:, None, :] == np.arange(labels)[:, None]).reshape(-1, votes.shape[1])
    return np.c_[cast, np.tile(np.eye(labels), (len(votes), 1))], Items(np.full(len(votes), labels))


def ours(train: np.ndarray, test: np.ndarray, labels: int, verdicts: dict[int, int]) -> np.ndarray:
    clues, items = as_options(train, labels)
    weights = np.r_[weights_from_agreement(clues[:, :-labels], items), np.zeros(labels)]
    if verdicts:
        right = np.eye(labels)[list(verdicts.values())].ravel()
        spreads = label_spreads(train.shape[1], labels)
        weights = corrected(weights, spreads, *as_options(train[list(verdicts)], labels), right)
    return (as_options(test, labels)[0] @ weights).reshape(-1, labels)


def shares(labels: int, verdicts: dict[int, int]) -> np.ndarray:
    return (np.bincount(list(verdicts.values()), minlength=labels) + 1) / (len(verdicts) + labels)


def majority(train: np.ndarray, test: np.ndarray, labels: int, verdicts: dict[int, int]) -> np.ndarray:
    return (test[:, :, None] == np.arange(labels)).sum(axis=1) + shares(labels, verdicts)


def snorkel(train: np.ndarray, test: np.ndarray, labels: int, verdicts: dict[int, int]) -> np.ndarray:
    from snorkel.labeling.model import LabelModel

    model = LabelModel(labels, verbose=False)
    model.fit(train, class_balance=shares(labels, verdicts), seed=0, progress_bar=False)
    return model.predict_proba(test)


def accuracy(scores: np.ndarray, truth: np.ndarray) -> float:
    """A tie counts as a guess among the tied."""
    tied = np.isclose(scores, scores.max(axis=1, keepdims=True))
    return (tied[np.arange(len(truth)), truth] / tied.sum(axis=1)).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--verdicts", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--split", default="test")
    args = parser.parse_args()

    models = {"Label model": ours, "Majority vote": majority} | ({"Snorkel": snorkel} if find_spec("snorkel") else {})
    print(f"| Set | {' | '.join(models)} |\n|---{'|---' * len(models)}|")
    for path in sorted(args.folder.glob("*.jsonl")):
        labels = json.loads(path.with_suffix(".labels.json").read_text())
        splits = defaultdict(list)
        for row in read_rows(path):
            splits[row.value("split")].append([*row.value("votes"), labels.index(row.value("label"))])
        train, test = np.array(splits["train"]), np.array(splits[args.split])
        scores = defaultdict(list)
        for seed in range(args.seeds if args.verdicts else 1):
            rows = np.random.default_rng(seed).choice(len(train), args.verdicts, replace=False)
            verdicts = {row: train[row, -1] for row in rows}
            for name, model in models.items():
                scores[name].append(accuracy(model(train[:, :-1], test[:, :-1], len(labels), verdicts), test[:, -1]))
        print(f"| {path.stem} | {' | '.join(f'{np.mean(found):.3f}' for found in scores.values())} |", flush=True)


if __name__ == "__main__":
    main()
