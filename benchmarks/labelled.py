"""A labelled set for the benchmarks: a folder with train.jsonl and test.jsonl, whose rows have text and label."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ccf.estimates import Document
from ccf.formats.reading import read_rows
from ccf.learners.base import Learner, make_learner


class Labelled(NamedTuple):
    documents: list[Document]
    truth: np.ndarray
    train: np.ndarray  # rows
    test: np.ndarray
    learner: Learner  # it has read all the texts, as it would a project's


def load(folder: Path) -> Labelled:
    train, test = (list(read_rows(folder / name)) for name in ("train.jsonl", "test.jsonl"))
    documents = [row.document() for row in train + test]
    truth = np.array([row.string("label") for row in train + test], dtype=object)
    learner = make_learner("linear", "choice", sorted(set(truth)))
    learner.read(documents)
    return Labelled(documents, truth, np.arange(len(train)), np.arange(len(train), len(truth)), learner)
