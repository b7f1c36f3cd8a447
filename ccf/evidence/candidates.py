"""From a document's ranked passages to the few snippets that a worker sees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ccf.estimates import MOST_SCORES, Floats, Snippet
from ccf.evidence.readings import Reading, Vote

PER_LABEL = 3


class Shortlist(NamedTuple):
    """A document's likeliest passages, best first."""

    reading: Reading
    rows: list[int]
    chances: Floats  # that each is the best evidence there is
    leanings: Floats  # a row per passage: the chance of each label, if it is evidence
    nothing: float  # the chance that the document has none

    def label_chances(self) -> Floats:
        """Each label's, and last that of "not mentioned". They add up to 1."""
        shares = self.chances @ self.leanings + 1e-12
        return np.append((1 - self.nothing) * shares / shares.sum(), self.nothing)

    def best_for(self, label: int) -> tuple[int, int]:
        return self.reading.passages.spans[self.rows[(self.chances * self.leanings[:, label]).argmax()]]

    def candidates(self, labels: Sequence[str], votes: Sequence[Vote]) -> list[Snippet]:
        """A passage is offered for its likeliest label. For any other it comes last, since it is nothing new to read."""
        is_own = np.arange(len(labels)) == self.leanings.argmax(axis=1)[:, None]
        scores = np.where(is_own, 1 + self.chances[:, None], self.chances[:, None] * self.leanings)
        likeliest = np.argsort(-scores.max(axis=0), kind="stable")[:MOST_SCORES].tolist()
        kept = [(at, label) for label in likeliest for at in np.argsort(-scores[:, label], kind="stable")[:PER_LABEL]]
        lowest = min(self.chances[at] for at, label in kept if is_own[at, label])
        favourites = [vote for vote in votes if vote.favourite]
        found = []
        for at, label in sorted(kept, key=lambda place: -scores[place]):
            start, end = self.reading.passages.spans[row := self.rows[at]]
            score = self.chances[at] if is_own[at, label] else lowest * scores[at, label]
            agreeing = {vote.function for vote in favourites if vote.passage == row and vote.label in (None, label)}
            found.append(
                Snippet(value=labels[label], start=start, end=end, score=round(float(score), 4), agreeing=len(agreeing))
            )
        return found
