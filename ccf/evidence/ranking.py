"""Which passage is the evidence, if any is, and which label it supports."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ccf.estimates import Floats
from ccf.evidence.label_model import Items, corrected, weights_from_agreement
from ccf.evidence.passages import TERMS, Sparse
from ccf.evidence.readings import Reading

# Before any verdict. Scores are scaled so that a typical document's best is 1.
LIKENESS_WEIGHT = 4.0
VOTES_BESIDE_LIKENESS = 2.0  # all the functions' weights together
NOTHING = 0.8  # the score, from every function, that "not mentioned" is as likely as

# How far verdicts are expected to move each sort of weight.
VOTE_SPREAD = 2.0
NOTHING_SPREAD = 2.0
TERM_SPREAD = 8.0
LABEL_SPREAD = 1.5

# Each label sees the terms through another shift of the hash, so that one vector holds the weights of them all.
LABEL_SHIFT = 40_503


class Verdict(NamedTuple):
    """A validated document. Whatever was not accepted in it counts as rejected."""

    reading: Reading
    accepted: list[tuple[int, int]]  # each a passage and its label
    weight: float


class Finder(NamedTuple):
    """A document's options are "not mentioned" and then its passages.

    An option's clues are its votes, its likeness to the profile, whether it is "not mentioned", and its terms.
    """

    scales: Floats  # of the functions' scores
    profile: Floats  # the terms that likely evidence has more of than other passages do
    weights: Floats

    @classmethod
    def unsupervised(cls, readings: Sequence[Reading], learns: bool) -> "Finder":
        """The functions' picks across the collection show how evidence is worded, as in Rocchio's feedback."""
        items, votes, vectors = _options(readings)
        scales = _scales(votes, items)
        agreed = weights_from_agreement(votes * scales, items) * votes.any(axis=0)
        finder = cls(scales, np.zeros(TERMS), _prior(agreed, 0))
        if not (learns and votes.any()):
            return finder
        chances = items.chances(finder._clues(items, votes, vectors) @ finder.weights)
        chances[items.firsts] = 0
        # Once only: more passes drift toward whichever clause is commonest.
        profile = (chances / chances.sum() - 1 / (len(chances) - len(readings))) @ vectors
        profile *= _scales((vectors @ profile)[:, None], items)
        return cls(scales, profile, _prior(VOTES_BESIDE_LIKENESS * agreed / agreed.sum(), LIKENESS_WEIGHT))

    def taught(self, verdicts: Sequence[Verdict], learns: bool) -> "Finder":
        items, votes, vectors = _options([verdict.reading for verdict in verdicts])
        targets = np.zeros(len(votes))
        for first, (_, accepted, weight) in zip(items.firsts, verdicts, strict=True):
            right = list({first + 1 + passage for passage, _ in accepted}) or [first]
            targets[right] = weight / len(right)
        spreads = np.r_[
            np.full(len(self.scales) + 1, VOTE_SPREAD), NOTHING_SPREAD, np.full(TERMS, TERM_SPREAD * learns)
        ]
        return self._replace(
            weights=corrected(self.weights, spreads, self._clues(items, votes, vectors), items, targets)
        )

    def chances(self, readings: Sequence[Reading]) -> list[Floats]:
        items, votes, vectors = _options(readings)
        return np.split(items.chances(self._clues(items, votes, vectors) @ self.weights), items.firsts[1:])

    def term_weights(self) -> Floats:
        return self.weights[len(self.scales)] * self.profile + self.weights[-TERMS:]

    def _clues(self, items: Items, votes: Floats, vectors: Sparse) -> Sparse:
        is_nothing = np.bincount(items.firsts, minlength=len(votes))
        return sparse.hstack([Sparse(np.c_[votes * self.scales, vectors @ self.profile, is_nothing]), vectors], "csr")


class Labeller(NamedTuple):
    """A passage's options are the labels. An option's clues are the functions' votes, its label, and the terms."""

    weights: Floats

    @classmethod
    def unsupervised(cls, readings: Sequence[Reading], labels: int) -> "Labeller":
        voted = [(one, list({vote.passage for vote in one.votes if vote.label is not None})) for one in readings]
        votes = np.concatenate([reading.leanings(rows, labels) for reading, rows in voted])
        agreed = np.ones(votes.shape[1])
        if len(votes):
            items = Items(np.full(len(votes) // labels, labels))
            agreed = weights_from_agreement(votes, items) * _scales(votes, items)
        return cls(np.r_[agreed, np.zeros(labels + TERMS)])

    def taught(self, verdicts: Sequence[Verdict], labels: int, learns: bool) -> "Labeller":
        shown, targets = [], []
        for reading, accepted, weight in verdicts:
            shown.append((reading, rows := list({passage for passage, _ in accepted})))
            targets.append(np.zeros((len(rows), labels)))
            for passage, label in accepted:
                targets[-1][rows.index(passage), label] = weight / len(accepted)
        if not (count := sum(map(len, targets))):
            return self
        spreads = np.r_[label_spreads(verdicts[0].reading.functions, labels), np.full(TERMS, TERM_SPREAD * learns)]
        items = Items(np.full(count, labels))
        return Labeller(
            corrected(self.weights, spreads, _label_clues(shown, labels), items, np.concatenate(targets).ravel())
        )

    def logits(self, shown: Sequence[tuple[Reading, list[int]]], labels: int) -> list[Floats]:
        """For each document, a row per passage shown and a column per label."""
        logits = (_label_clues(shown, labels) @ self.weights).reshape(-1, labels)
        return np.split(logits, np.cumsum([len(rows) for _, rows in shown])[:-1])


def label_spreads(functions: int, labels: int) -> Floats:
    """The labels share one spread for how common each is. Free to move, many of them overrule sound votes."""
    return np.r_[np.full(functions, LABEL_SPREAD), np.full(labels, LABEL_SPREAD / labels)]


def _options(readings: Sequence[Reading]) -> tuple[Items, Floats, Sparse]:
    no_votes, no_terms = np.zeros((1, readings[0].functions)), Sparse((1, TERMS), dtype=np.float32)
    votes = np.concatenate([part for reading in readings for part in (no_votes, reading.relevance())])
    vectors = sparse.vstack([part for reading in readings for part in (no_terms, reading.vectors)], "csr")
    return Items(np.array([len(reading.passages) + 1 for reading in readings])), votes, vectors


def _scales(scores: Floats, items: Items) -> Floats:
    """What brings each column's best score to 1 on average, over the items where it has one."""
    best = items.highest(scores)
    return np.divide((best > 0).sum(axis=0), best.sum(axis=0), out=np.ones(best.shape[1]), where=best.any(axis=0))


def _prior(votes: Floats, likeness: float) -> Floats:
    return np.r_[votes, likeness, NOTHING * (votes.sum() + likeness), np.zeros(TERMS)]


def _label_clues(shown: Sequence[tuple[Reading, list[int]]], labels: int) -> Sparse:
    votes = np.concatenate([reading.leanings(rows, labels) for reading, rows in shown])
    firsts = Items(np.array([len(reading.passages) for reading, _ in shown])).firsts
    picked = np.array([first + row for first, (_, rows) in zip(firsts, shown, strict=True) for row in rows])
    terms = sparse.vstack([reading.vectors for reading, _ in shown], "csr")[picked.repeat(labels)]
    label = np.arange(len(votes)) % labels
    shifted = (terms.indices + LABEL_SHIFT * label.repeat(np.diff(terms.indptr))) % TERMS
    own = sparse.eye_array(labels, format="csr")[label]
    return sparse.hstack([Sparse(votes), own, Sparse((terms.data, shifted, terms.indptr), terms.shape)], "csr")
