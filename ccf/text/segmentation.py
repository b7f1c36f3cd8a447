"""Finds the words of unspaced text without a dictionary, and cuts texts into them.

A word is a run of characters that holds together and stands free: it is far more frequent than its parts would make
it, and many different characters come before and after it, so that its branching entropy is high on both sides.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ccf.estimates import Floats
from ccf.text.phrases import Keys, Lexicon, extended, phrases, token_keys
from ccf.text.tags import Chunks, WordScheme
from ccf.text.tokens import Flags, Ints, Tokens, is_unspaced

LONGEST = 4  # characters in a word that can be discovered
# A word's strength is its cohesion plus this share of its entropy, both in nats. Cohesion alone would miss words made
# of common characters, such as 明月.
ENTROPY_SHARE = 0.5
# Less finds more words, which suits modern Chinese; more suits classical prose.
LEAST_STRENGTH = 4.5
# Each character after the second costs this much, since a set phrase holds together as well as a word does.
LENGTH_COST = 2.5
# A word needs half of the entropy that its count allows, and never more than this.
ENOUGH_ENTROPY = 2.0


class Word(NamedTuple):
    word: str
    occurrences: int
    entropy: float  # of its neighbours, on the less varied side
    cohesion: float  # pointwise mutual information at its weakest joint
    strength: float


def discover(texts: Iterable[str], least_strength: float = LEAST_STRENGTH) -> list[Word]:
    """Words of two characters or more, the commonest first, each as it is first spelt."""
    tokens = Tokens.of(texts)
    keys = token_keys(tokens)
    letters = tokens.each(lambda form: bool(is_unspaced(form)) and form[0].isalnum(), bool)
    linked = letters & np.roll(letters, 1) & tokens.joined  # to the token before
    # Punctuation and the ends of a text are sure borders, so each counts as a neighbour never seen before.
    novel = np.arange(len(tokens), dtype=np.uint64)
    left, right = np.where(linked, np.roll(keys, 1), novel), np.where(np.roll(linked, -1), np.roll(keys, -1), novel)

    words: list[Word] = []
    counts: dict[int, Ints] = {}  # by length: how often the run that starts at each token occurs
    whole: Flags = letters
    for length, runs in enumerate(phrases(tokens, keys, LONGEST), 1):
        at = np.flatnonzero(whole)
        _, rows, totals = np.unique(runs[at], return_inverse=True, return_counts=True)
        counts[length] = np.zeros(len(tokens), dtype=np.intp)
        counts[length][at] = totals[rows]
        # A run that occurs once shows nothing, and neither does any longer run that starts with it.
        whole = (counts[length] > 1) & np.roll(linked, -length)
        if length == 1:
            continue
        at = np.flatnonzero(counts[length] > 1)
        _, firsts, rows, totals = np.unique(runs[at], return_index=True, return_inverse=True, return_counts=True)
        first = at[firsts]
        entropy = np.minimum(_entropy(rows, left[at]), _entropy(rows, right[at + length - 1]))
        parts = np.max([counts[cut][first] * counts[length - cut][first + cut] for cut in range(1, length)], axis=0)
        cohesion = np.log((totals - 1) * letters.sum() / parts)
        strength = cohesion + ENTROPY_SHARE * entropy - LENGTH_COST * (length - 2)
        found = (strength >= least_strength) & (entropy >= np.minimum(np.log(totals) / 2, ENOUGH_ENTROPY))
        figures = (column[found].round(2).tolist() for column in (totals, entropy, cohesion, strength))
        words += map(Word, _spellings(tokens, first[found], length), *figures)
    return sorted(words, key=lambda word: (-word.occurrences, word.word))


def _entropy(runs: Ints, neighbours: Keys) -> Floats:
    """For each run, by its number, the entropy of the neighbours that its occurrences have."""
    _, firsts, counts = np.unique(extended(runs.astype(np.uint64), neighbours), return_index=True, return_counts=True)
    totals = np.bincount(runs)
    return np.log(totals) - np.bincount(runs[firsts], counts * np.log(counts)) / totals


def _spellings(tokens: Tokens, firsts: Ints, length: int) -> Iterator[str]:
    for first in firsts.tolist():
        yield "".join(tokens.forms[number] for number in tokens.ids[first : first + length])


class Segmenter:
    """The user's own words are kept whole, the longest first. Of other words that overlap, the stronger wins."""

    def __init__(self, discovered: Sequence[Word] = (), listed: Iterable[str] = ()) -> None:
        self._discovered = Lexicon(word.word for word in discovered)
        self._strength = np.array([word.strength for word in discovered])
        self._listed = Lexicon(listed)
        self._scheme = WordScheme()

    def segment(self, texts: Iterable[str]) -> list[list[str]]:
        """Each text's words, which join to give it back."""
        tokens = Tokens.of(texts)
        found = self._discovered.find(tokens, token_keys(tokens))
        # A discovered word has no space in it.
        gaps = (~tokens.joined).cumsum()
        found = found.take(gaps[found.stop - 1] == gaps[found.first])
        return self._choose(tokens, found, self._strength[found.label])

    def amend(self, segmented: Sequence[list[str]]) -> list[list[str]]:
        """Another segmenter's words, less those that cross one of the user's own."""
        tokens = Tokens.of(map("".join, segmented))
        found = Chunks.of_tags(self._scheme.tags(tokens, segmented))
        return self._choose(tokens, found, np.zeros(len(found.first)))

    def _choose(self, tokens: Tokens, found: Chunks, merit: Floats) -> list[list[str]]:
        listed = self._listed.find(tokens, token_keys(tokens))
        chunks = Chunks.joined([listed, found])
        kept = chunks.apart(np.append(merit.max(initial=0) + listed.stop - listed.first, merit))
        return self._scheme.values(tokens, chunks.take(kept).labelled(0))
