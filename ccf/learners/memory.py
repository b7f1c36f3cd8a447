"""What the examples say of whole phrases: how often each was a chunk, and with which label.

A model of single tokens cannot remember a name of four characters, nor tell a word that it has never met from one
that was never marked.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ccf.estimates import Floats
from ccf.text.phrases import Keys, extended, phrases, positions
from ccf.text.tags import Chunks
from ccf.text.tokens import Ints, Tokens

LONGEST = 5  # tokens in a phrase
SHORT = 2  # up to this length a phrase is remembered even if it was never a chunk

_GRADES = 4  # verdicts for each label, and for no label


class Memory(NamedTuple):
    phrases: Keys  # sorted
    verdicts: NDArray[np.uint64]

    @classmethod
    def blank(cls) -> "Memory":
        return cls(np.empty(0, dtype=np.uint64), np.empty(0, dtype=np.uint64))

    @classmethod
    def of(
        cls, tokens: Tokens, keys: Keys, chunks: Chunks, weights: Floats, labels: int
    ) -> tuple["Memory", list[Keys]]:
        """The memory, and what it would recall of these tokens had each text been left out.

        A model trained on what a text says of itself would trust the memory blindly.
        """
        seen = np.array(list(phrases(tokens, keys, LONGEST)))
        classes = np.zeros(seen.shape, dtype=np.intp)  # 0, or a label's number plus 1
        chunks = chunks.take(chunks.stop - chunks.first <= LONGEST)
        classes[chunks.stop - chunks.first - 1, chunks.first] = chunks.label + 1
        kept = seen != 0
        kept[SHORT:] &= np.isin(seen[SHORT:], seen[classes > 0])
        at = np.nonzero(kept)[1]

        known, rows, counts = _tally(seen[kept], classes[kept], weights[at], labels)
        within = extended(seen[kept], tokens.owners[at].astype(np.uint64))
        _, own_rows, own_counts = _tally(within, classes[kept], weights[at], labels)
        verdicts = np.zeros_like(seen)
        verdicts[kept] = _verdicts(counts[rows] - own_counts[own_rows])
        return cls(known, _verdicts(counts)), _columns(tokens, list(verdicts))

    def recall(self, tokens: Tokens, keys: Keys) -> list[Keys]:
        """Columns of clues. The first is the verdict on each token by itself."""
        verdicts = np.append(self.verdicts, np.uint64(0))
        return _columns(tokens, [verdicts[positions(self.phrases, seen)] for seen in phrases(tokens, keys, LONGEST)])


def _tally(keys: Keys, classes: Ints, weights: Floats, labels: int) -> tuple[Keys, Ints, Floats]:
    known, rows = np.unique(keys, return_inverse=True)
    counts = np.bincount(rows * (labels + 1) + classes, weights, minlength=len(known) * (labels + 1))
    return known, rows, counts.reshape(-1, labels + 1).astype(float)


def _verdicts(counts: Floats) -> Keys:
    """0 for a phrase never seen, then how often it was seen unmarked, then its commonest label and how surely."""
    total, marked = counts.sum(axis=1), counts[:, 1:].max(axis=1)
    surety = np.digitize(marked / (total + 0.5), [0.2, 0.5, 0.75])
    labelled = _GRADES * (counts[:, 1:].argmax(axis=1) + 1) + surety
    return np.where(marked > 0.01, labelled, np.digitize(total, [0.01, 2.5])).astype(np.uint64)


def _columns(tokens: Tokens, verdicts: Sequence[Keys]) -> list[Keys]:
    """From the verdicts on the phrases that start at each token, by length, to what concerns each token."""
    single, pair, *longer = verdicts
    begins, inside, ends = np.zeros((3, len(tokens)), dtype=np.uint64)
    for length, verdict in enumerate(longer, SHORT + 1):
        first = np.flatnonzero(verdict >= _GRADES)
        begins[first] = ends[first + length - 1] = verdict[first] * LONGEST + length
        for step in range(1, length - 1):
            inside[first + step] = verdict[first]
    return [single + 1, pair + 1, tokens.shifted(pair, -1) + 1, begins, inside, ends]
