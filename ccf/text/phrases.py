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


class Lexicon:
    """Numbered phrases, to be found in texts."""

    def __init__(self, phrases: Iterable[str]) -> None:
        tokens = Tokens.of(phrases)
        keys = token_keys(tokens)
        prefixes = keys.copy()
        for length in range(1, int(tokens.before.max(initial=0)) + 1):
            at = np.flatnonzero(tokens.before == length)
            prefixes[at] = extended(prefixes[at - 1], keys[at])
        self._prefixes, rows = np.unique(prefixes, return_inverse=True)
        self._numbers = np.full(len(self._prefixes), -1)  # of the phrase that a prefix completes
        whole = tokens.after == 0
        self._numbers[rows[whole]] = tokens.owners[whole]

    def find(self, tokens: Tokens, keys: Keys) -> Chunks:
        """Every occurrence, the shortest first, with the phrase's number as its label."""
        return Chunks(*map(np.concatenate, zip(Chunks.of_rows([]), *self._by_length(tokens, keys), strict=True)))

    def _by_length(self, tokens: Tokens, keys: Keys) -> Iterator[Chunks]:
        first, prefixes, length = np.arange(len(tokens)), keys, 1
        while len(first) and len(self._prefixes):
            rows = positions(self._prefixes, prefixes)
            numbers = np.where(rows >= 0, self._numbers[rows], -1)
            yield Chunks(first, first + length, numbers).take(numbers >= 0)
            alive = (rows >= 0) & (tokens.after[first] >= length)
            first = first[alive]
            prefixes = extended(prefixes[alive], keys[first + length])
            length += 1
