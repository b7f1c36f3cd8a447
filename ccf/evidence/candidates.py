"""From a document's ranked passages to the few snippets that a worker sees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ccf.estimates import MOST_SCORES, Floats, Snippet
from ccf.evidence.base import best
from ccf.evidence.passages import LONGEST, Passages
from ccf.evidence.readings import Vote

PER_LABEL = 3
# The best passage takes in a neighbour that has this much of its chance, since evidence often runs on.
NEIGHBOUR = 0.1


class Shortlist(NamedTuple):
    """A document's likeliest passages, best first."""

    passages: Passages
    votes: list[Vote]
    rows: list[int]
    chances: Floats  # that each is the best evidence there is
    leanings: Floats  # a row per passage: the chance of each label, if it is evidence
    nothing: float  # the chance that the document has none

    def label_chances(self) -> Floats:
        """Each label's, and last that of "not mentioned". They add up to 1."""
        # One strong passage tells more than many weak ones, which their sum would hide.
        strength = np.linalg.norm(self.chances, 4)
        shares = self.chances @ self.leanings
        return np.append(strength * shares / shares.sum(), self.nothing) / (strength + self.nothing)

    def candidates(self, labels: Sequence[str]) -> list[Snippet]:
        """A snippet is offered for its likeliest label. For any other it comes last, being nothing new to read."""
        snippets = self._snippets()
        chances = np.array([self.chances[places].sum() for places in snippets])
        leanings = self.leanings[[places[0] for places in snippets]]
        is_own = np.arange(len(labels)) == leanings.argmax(axis=1)[:, None]
        scores = chances[:, None] * np.where(is_own, 1, leanings * chances.min())
        likeliest = best(scores.max(axis=0), MOST_SCORES)
        kept = [(at, label) for label in likeliest for at in best(scores[:, label], PER_LABEL)]
        found = []
        for at, label in sorted(kept, key=lambda place: -scores[place]):
            rows = [self.rows[place] for place in snippets[at]]
            (start, end), score = self._span(rows), round(float(scores[at, label]), 4)
            backing = (vote for vote in self.votes if vote.favourite and vote.label in (None, label))
            agreeing = len({vote.function for vote in backing if vote.passage in rows})
            found.append(Snippet(value=labels[label], start=start, end=end, score=score, agreeing=agreeing))
        return found

    def best_for(self, label: int) -> tuple[int, int]:
        places = max(self._snippets(), key=lambda places: self.chances[places] @ self.leanings[places, label])
        return self._span([self.rows[place] for place in places])

    def _snippets(self) -> list[list[int]]:
        """The places in the shortlist that make up each snippet."""
        first, others = [0], []
        labels = self.leanings.argmax(axis=1)
        for place, row in enumerate(self.rows[1:], 1):
            start, end = self._span([row, *(self.rows[member] for member in first)])
            is_near = abs(row - self.rows[0]) == 1 and end - start <= LONGEST
            if is_near and labels[place] == labels[0] and self.chances[place] >= NEIGHBOUR * self.chances[0]:
                first.append(place)
            else:
                others.append([place])
        return [first, *others]

    def _span(self, rows: list[int]) -> tuple[int, int]:
        return self.passages.spans[min(rows)][0], self.passages.spans[max(rows)][1]
