"""Runs of tokens as 64-bit keys, so that millions can be counted and looked up at once."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import blake2b
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ccf.text.folding import fold
from ccf.text.tags import Chunks
from ccf.text.tokens import Ints, Tokens

Keys: TypeAlias = NDArray[np.uint64]

_ODD = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, which spreads any change into the high bits


def key_of(text: str) -> int:
    """The same in every process, which Python's own hash is not."""
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())


@lru_cache(maxsize=1 << 17)
def _folded_key(form: str) -> int:
    return key_of(fold(form))


def token_keys(tokens: Tokens) -> Keys:
    """Alike for capitals and small letters, and for traditional and simplified characters."""
    return tokens.each(_folded_key, np.uint64)


def extended(keys: Keys, following: Keys) -> Keys:
    return keys * _ODD + following


def positions(table: Keys, keys: Keys) -> Ints:
    """Where each key is in a sorted table, or -1."""
    if not len(table):
        return np.full(len(keys), -1)
    found = table.searchsorted(keys).clip(max=len(table) - 1)
    return np.where(table[found] == keys, found, -1)


def phrases(tokens: Tokens, keys: Keys, longest: int) -> Iterator[Keys]:
    """For each length from 1, the key of the phrase that starts at each token, or 0 if its text ends too soon."""
    phrase = keys
    for length in range(1, longest + 1):
        yield phrase * (tokens.after >= length - 1)
        phrase = extended(phrase, np.roll(keys, -length))


class Lexicon:
    """Phrases to be found in texts."""

    def __init__(self, entries: Iterable[str]) -> None:
        tokens = Tokens.of(entries)
        keys = token_keys(tokens)
        prefixes = keys.copy()
        for length in range(1, int(tokens.before.max(initial=0)) + 1):
            at = np.flatnonzero(tokens.before == length)
            prefixes[at] = extended(prefixes[at - 1], keys[at])
        self._prefixes = np.unique(prefixes)
        self._whole = np.isin(self._prefixes, prefixes[tokens.after == 0])

    def find(self, tokens: Tokens, keys: Keys, label: int = 0) -> Chunks:
        """Every occurrence, the shortest first."""
        found = []
        first, prefixes, length = np.arange(len(tokens)), keys, 1
        while len(first):
            rows = positions(self._prefixes, prefixes)
            first, prefixes, rows = first[rows >= 0], prefixes[rows >= 0], rows[rows >= 0]
            whole = first[self._whole[rows]]
            found.append(Chunks(whole, whole + length, np.full_like(whole, label)))
            room = tokens.after[first] >= length
            first, prefixes = first[room], extended(prefixes[room], keys[first[room] + length])
            length += 1
        return Chunks.joined(found)
