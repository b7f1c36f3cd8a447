"""What the labelling functions say of a document, with proposals that overlap merged into its passages."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ccf.estimates import Floats
from ccf.evidence.base import LabellingFunction
from ccf.evidence.passages import Passages, Sparse, Vocabulary

# A function agrees with a candidate that is among this many of its best.
FAVOURITES = 3


class Vote(NamedTuple):
    function: int
    passage: int
    label: int | None
    score: float
    favourite: bool


class Reading(NamedTuple):
    passages: Passages
    vectors: Sparse
    votes: list[Vote]
    functions: int

    def relevance(self) -> Floats:
        """Each function's best score for each passage, whatever the label."""
        scores = np.zeros((len(self.passages), self.functions))
        for vote in reversed(self.votes):
            scores[vote.passage, vote.function] = vote.score
        return scores

    def leanings(self, rows: Sequence[int], labels: int) -> Floats:
        """Each function's best score for each label of these passages, with a row per passage and label."""
        scores = np.zeros((len(rows), labels, self.functions))
        for vote in reversed(self.votes):
            if vote.label is not None and vote.passage in rows:
                scores[rows.index(vote.passage), vote.label, vote.function] = vote.score
        return scores.reshape(len(rows) * labels, self.functions)


def read_with(functions: Sequence[LabellingFunction], passages: Passages, vocabulary: Vocabulary) -> Reading:
    votes = [vote for number, one in enumerate(functions) for vote in votes_of(one, number, passages, vocabulary)]
    return Reading(passages, vocabulary.vectors(passages.counts), votes, len(functions))


def votes_of(function: LabellingFunction, number: int, passages: Passages, vocabulary: Vocabulary) -> list[Vote]:
    """Best first."""
    proposals = function.top(passages, vocabulary)
    bar = min((proposal.score for proposal in proposals[:FAVOURITES]), default=0)
    return [
        Vote(number, row, label, score, score >= bar)
        for label, start, end, score in proposals
        for row in passages.showing(start, end)
    ]
