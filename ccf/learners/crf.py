"""A linear-chain conditional random field (Lafferty et al. 2001) over hashed clues.

It is written in NumPy, since CRFsuite takes its features as Python strings, one text at a time, gives every example
the same weight, and saves a binary file of its own.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ccf.estimates import Floats
from ccf.learners.base import Options, State
from ccf.learners.clues import Clues
from ccf.learners.lattice import Chains, Lattice
from ccf.learners.tagging import Tagger, Tagging, batches
from ccf.text.phrases import extended
from ccf.text.tags import Grammar
from ccf.text.tokens import Ints, Tokens

BITS = 22  # of a clue's hash
PIECE = 24  # tokens in a row, about, that training takes from a text
BATCH = 400  # tokens in one step of training
EPOCHS = 10
RATE = 0.3
DROPOUT = 0.25


class Batch(NamedTuple):
    rows: Ints  # of the weights that it touches
    clues: csr_array  # a row per token, a column for each of `rows`
    chains: Chains
    tags: Ints
    weights: Floats
    transitions: Floats  # how often each tag follows each


class Crf(Tagger):
    name = "crf"
    kinds = ("spans", "words")

    def __init__(self, kind: str, labels: Sequence[str], options: Options) -> None:
        super().__init__(kind, labels, options)
        self.clues = Clues(options.words)
        size = self.grammar.size
        self._adopt(np.zeros(1, dtype=np.intp), np.zeros((1, size), np.float32), np.zeros((size, size), np.float32))

    def learn(self, tokens: Tokens, tags: Ints, weights: Floats) -> None:
        hashes = self._hashes(tokens)
        known = np.union1d(hashes, [0])
        rng = np.random.default_rng(0)
        rows = _index(known)[hashes]
        dealt = [_batch(rows, tags, weights, *piece, self.grammar) for piece in _deal(tokens, tags, self.grammar, rng)]
        self._adopt(known, *_descend(dealt, len(known), self.grammar, rng))

    def tag(self, tokens: Tokens) -> Tagging:
        scores = _matrix(self._rows[self._hashes(tokens)], len(self.known)) @ self.weights
        lattice = Lattice(Chains(np.diff(tokens.bounds)), self.grammar, scores, self.transitions)
        return Tagging.of_lattice(lattice, len(tokens))

    def state(self) -> State:
        return super().state() | {"known": self.known, "weights": self.weights, "transitions": self.transitions}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._adopt(state["known"], state["weights"], state["transitions"])

    def _adopt(self, known: Ints, weights: Floats, transitions: Floats) -> None:
        self.known, self.weights, self.transitions = known, weights, transitions
        self._rows = _index(known)

    def _hashes(self, tokens: Tokens) -> Ints:
        """A row per token, with 0 for a clue that is absent."""
        columns = np.array(list(self.clues.columns(tokens)))
        salts = extended(np.arange(1, len(columns) + 1, dtype=np.uint64), np.zeros(1, dtype=np.uint64)) | 1
        return (columns * salts[:, None] >> 64 - BITS).astype(np.int32).T


def _index(known: Ints) -> Ints:
    """Each hash's row of weights. Those never seen share the first, which stays at zero."""
    rows = np.zeros(1 << BITS, dtype=np.int32)
    rows[known] = np.arange(len(known))
    return rows


def _matrix(columns: Ints, width: int) -> csr_array:
    count, each = columns.shape
    ones = np.ones(columns.size, dtype=np.float32)
    return csr_array((ones, columns.ravel(), np.arange(count + 1, dtype=np.int32) * each), shape=(count, width))


def _deal(tokens: Tokens, tags: Ints, grammar: Grammar, rng: np.random.Generator) -> Iterator[tuple[Ints, Ints]]:
    """Cuts the texts between chunks and shuffles the pieces. Yields each batch's tokens and its pieces' lengths.

    Short pieces make for few steps of forward-backward, and lose nothing but one transition: clues see the whole text.
    """
    places = np.flatnonzero(grammar.opens[tags])
    stretches = tokens.before[places] // PIECE
    firsts = places[(tokens.before[places] == 0) | (np.diff(stretches, prepend=0) != 0)]
    order = rng.permutation(len(firsts))
    firsts, lengths = firsts[order], np.diff(firsts, append=len(tags))[order]
    for pieces in batches(lengths, BATCH):
        sizes = lengths[pieces]
        yield np.arange(sizes.sum()) + (firsts[pieces] - sizes.cumsum() + sizes).repeat(sizes), sizes


def _batch(rows: Ints, tags: Ints, weights: Floats, members: Ints, lengths: Ints, grammar: Grammar) -> Batch:
    rows, tags, weights = rows[members], tags[members], weights[members]
    touched, columns = np.unique(rows, return_inverse=True)
    clues = _matrix(columns.astype(np.int32), len(touched))
    clues.data *= rows.ravel() > 0
    clues.eliminate_zeros()
    chains = Chains(lengths)
    later = np.delete(np.arange(len(tags)), chains.firsts)
    transitions = np.zeros((grammar.size, grammar.size), dtype=np.float32)
    np.add.at(transitions, (tags[later - 1], tags[later]), weights[later])
    return Batch(touched, clues, chains, tags, weights, transitions)


def _descend(dealt: list[Batch], count: int, grammar: Grammar, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """AdaGrad on the log likelihood. Dropping clues at random keeps the model from leaning on any one of them."""
    weights, transitions = _AdaGrad(count, grammar.size), _AdaGrad(grammar.size, grammar.size)
    for _ in range(EPOCHS):
        for number in rng.permutation(len(dealt)).tolist():
            batch = dealt[number]
            clues = batch.clues
            clues.data = (rng.random(clues.nnz, dtype=np.float32) >= DROPOUT) / np.float32(1 - DROPOUT)
            lattice = Lattice(
                batch.chains, grammar, clues @ weights.values.take(batch.rows, axis=0), transitions.values
            )
            errors = lattice.marginals()
            errors[np.arange(len(errors)), batch.tags] -= 1
            weights.step(batch.rows, clues.T @ (errors * batch.weights[:, None]))
            transitions.step(np.arange(grammar.size), lattice.expected_transitions(batch.weights) - batch.transitions)
    return weights.values, transitions.values


class _AdaGrad:
    """Weights whose rows take smaller steps the more they have moved, so that rare clues learn fast."""

    def __init__(self, rows: int, columns: int) -> None:
        self.values = np.zeros((rows, columns), dtype=np.float32)
        self._squares = np.full(rows, 0.1, dtype=np.float32)

    def step(self, rows: Ints, gradient: Floats) -> None:
        squares = self._squares[rows] + np.einsum("ij,ij->i", gradient, gradient)
        self._squares[rows] = squares
        gradient *= (RATE / np.sqrt(squares))[:, None]
        self.values[rows] = self.values.take(rows, axis=0) - gradient
