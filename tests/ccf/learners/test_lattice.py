"""The lattice against a sum over every path."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest

from ccf.learners.lattice import Chains, Lattice
from ccf.text.tags import Chunks, Grammar

GRAMMAR = Grammar(labels=2)
LENGTHS = np.array([2, 0, 4, 1, 3])
BOUNDS = list(pairwise([0, *LENGTHS.cumsum()]))


def paths(scores, transitions):
    """Each valid sequence of tags with its probability."""
    tags = np.array(list(product(range(GRAMMAR.size), repeat=len(scores))))
    tags = tags[GRAMMAR.opens[tags[:, 0]] & GRAMMAR.closes[tags[:, -1]]]
    tags = tags[GRAMMAR.follows[tags[:, :-1], tags[:, 1:]].all(axis=1)]
    mass = np.exp(scores[np.arange(len(scores)), tags].sum(axis=1) + transitions[tags[:, :-1], tags[:, 1:]].sum(axis=1))
    return zip(tags, mass / mass.sum(), strict=True)


@pytest.mark.parametrize("seed", range(5))
def test_chances_are_those_of_a_sum_over_every_path(seed):
    rng = np.random.default_rng(seed)
    scores, transitions = rng.normal(0, 2, (LENGTHS.sum(), GRAMMAR.size)), rng.normal(size=GRAMMAR.follows.shape)
    marginals, pairs, chances = np.zeros_like(scores), np.zeros_like(transitions), Counter()
    best_tags, best_chance = [], 1.0
    for low, high in (bounds for bounds in BOUNDS if bounds[1] > bounds[0]):
        every = list(paths(scores[low:high], transitions))
        for tags, chance in every:
            marginals[np.arange(low, high), tags] += chance
            np.add.at(pairs, (tags[:-1], tags[1:]), chance)
            for first, stop, label in zip(*Chunks.of_tags(tags), strict=True):
                chances[low + first, low + stop, label] += chance
        tags, chance = max(every, key=lambda path: path[1])
        best_tags, best_chance = [*best_tags, *tags], best_chance * chance

    lattice = Lattice(Chains(LENGTHS), GRAMMAR, scores, transitions)
    assert lattice.marginals() == pytest.approx(marginals, abs=1e-5)
    assert lattice.expected_transitions(np.ones(len(scores))) == pytest.approx(pairs, abs=1e-5)
    assert np.exp(lattice.log_chances(np.array(best_tags)).sum()) == pytest.approx(best_chance, rel=1e-4)
    chunks, found = lattice.chunks(least=0.5)
    likely = {chunk: chance for chunk, chance in chances.items() if chance >= 0.5}
    assert dict(zip(zip(*chunks, strict=True), found, strict=True)) == pytest.approx(likely, abs=1e-5)


def test_extreme_scores_on_a_long_text_stay_finite():
    scores = np.random.default_rng(0).normal(0, 200, (3000, GRAMMAR.size))
    lattice = Lattice(Chains(np.array([3000])), GRAMMAR, scores)
    assert lattice.marginals().sum(axis=1) == pytest.approx(1, abs=1e-3)
    assert np.isfinite(lattice.log_chances(lattice.chunks(0.35)[0].tags(3000))).all()
