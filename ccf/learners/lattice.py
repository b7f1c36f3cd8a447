"""The forward-backward algorithm over many texts at once, and the chunks that it finds likely."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ccf.estimates import Floats
from ccf.text.tags import BEGIN, END, INSIDE, PLACES, SINGLE, Chunks, Grammar
from ccf.text.tokens import Ints

# No tag's score is further below the best than this, so that some path survives in 32-bit floats.
DEEPEST = 25


class Chains:
    """Texts side by side, the longest first, so that one step of the algorithm is one matrix product for all."""

    def __init__(self, lengths: Ints) -> None:
        lengths = lengths[lengths > 0]
        self.firsts = lengths.cumsum() - lengths
        self.lasts = self.firsts + lengths - 1
        steps = np.arange(lengths.sum()) - self.firsts.repeat(lengths)
        edges = np.append(0, np.bincount(steps).cumsum())
        ranks = np.argsort(-lengths, kind="stable").argsort()
        self.rows = edges[steps] + ranks.repeat(lengths)  # of each token
        self.tokens = np.empty_like(self.rows)  # of each row
        self.tokens[self.rows] = np.arange(len(self.rows))
        blocks = list(pairwise(edges.tolist()))
        self.start = slice(0, len(lengths))
        # Each step's rows, after those of the same texts one step earlier.
        self.steps = [(slice(last, last + high - low), slice(low, high)) for (last, _), (low, high) in pairwise(blocks)]


class Lattice:
    """The distribution over tag sequences, given a score for each token's tags and for each pair of tags."""

    def __init__(self, chains: Chains, grammar: Grammar, scores: Floats, transitions: Floats | None = None) -> None:
        self._links = (grammar.follows * (1 if transitions is None else np.exp(transitions))).astype(np.float32)
        self._chains = chains
        scores = scores.astype(np.float32)
        scores[chains.firsts] -= np.where(grammar.opens, 0, np.inf)
        scores[chains.lasts] -= np.where(grammar.closes, 0, np.inf)
        factors = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -DEEPEST)) * np.isfinite(scores)

        factors = factors[chains.tokens]
        forward, backward = factors.copy(), np.ones_like(factors)
        totals, ones = np.empty((len(factors), 1), dtype=np.float32), np.ones((grammar.size, 1), dtype=np.float32)
        for earlier, rows in [(None, chains.start), *chains.steps]:
            step = forward[rows]
            if earlier:
                step *= forward[earlier].dot(self._links)
            step /= step.dot(ones, out=totals[rows])
        factors /= totals  # from here on, the product along a path is its probability
        back_links = self._links.T.copy()
        for earlier, rows in reversed(chains.steps):
            (backward[rows] * factors[rows]).dot(back_links, out=backward[earlier])
        self._factors, self._forward, self._backward = (array[chains.rows] for array in (factors, forward, backward))

    def marginals(self) -> Floats:
        """The chance of each tag at each token."""
        return self._forward * self._backward

    def expected_transitions(self, weights: Floats) -> Floats:
        """How often each tag is expected to follow each, with every token counted by its weight."""
        arrivals = self._factors * self._backward * weights[:, None]
        arrivals[self._chains.firsts] = 0
        return self._links * (self._forward[:-1].T @ arrivals[1:])

    def log_chances(self, tags: Ints) -> Floats:
        """A term for each token, which add up to the log probability of its text's tags."""
        links = self._links[np.roll(tags, 1), tags]
        links[self._chains.firsts] = 1
        return np.log(self._factors[np.arange(len(tags)), tags] * links, dtype=np.float64)

    def chunks(self, least: float) -> tuple[Chunks, Floats]:
        """The chunks with at least that chance, and their chances. Of two that overlap, the likelier stays."""
        *columns, chances = map(np.concatenate, zip(*self._candidates(least), strict=True))
        candidates = Chunks(*columns)
        kept = candidates.apart(chances)
        return candidates.take(kept), chances[kept]

    def _candidates(self, least: float) -> Iterator[tuple[Ints, Ints, Ints, Floats]]:
        marginals = self.marginals()
        first, label = np.nonzero(marginals[:, SINGLE::PLACES] >= least)
        yield first, first + 1, label, marginals[first, PLACES * label + SINGLE]

        # A chunk grows a token at a time, for as long as the paths that continue it are likely enough.
        first, label = np.nonzero(marginals[:, BEGIN::PLACES] >= least)
        at, tag = first, PLACES * label + BEGIN
        mass = self._forward[at, tag]
        while len(first):
            at = at + 1
            end, inside = PLACES * label + END, PLACES * label + INSIDE
            chance = mass * self._links[tag, end] * self._factors[at, end] * self._backward[at, end]
            likely = chance >= least
            yield first[likely], at[likely] + 1, label[likely], chance[likely]
            mass = mass * self._links[tag, inside] * self._factors[at, inside]
            alive = mass * self._backward[at, inside] >= least
            first, label, at, tag, mass = first[alive], label[alive], at[alive], inside[alive], mass[alive]
