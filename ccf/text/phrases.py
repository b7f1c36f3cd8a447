"""Runs of tokens as 64-bit keys, so that millions can be counted and looked up at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ccf.text.folding import fold
from ccf.text.tags import Chunks
from ccf.text.tokens import Ints, Tokens

Keys: TypeAlias = NDArray[np.uint64]

ODD = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, which spreads any change into the high bits


class Describer:
    """Turns some strings about a token, such as its shape and its ending, into a column of keys for each.

    An empty string has the key 0. Keys are the same in every process, which Python's own hashes are not.
    """

    def __init__(self, describe: Callable[[str], Sequence[str]]) -> None:
        self._width = len(describe(" "))
        self._keys = lru_cache(maxsize=1 << 17)(lambda form: b"".join(map(_digest, describe(form))))

    def __call__(self, tokens: Tokens) -> Keys:
        table = np.frombuffer(b"".join(map(self._keys, tokens.forms)), dtype="<u8").reshape(-1, self._width)
        return table.T.take(tokens.ids, axis=1)


def _digest(text: str) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest() if text else bytes(8)


_folded = Describer(lambda form: [fold(form)])


def token_keys(tokens: Tokens) -> Keys:
    """Alike for capitals and small letters, and for traditional and simplified characters."""
    return _folded(tokens)[0]


def extended(keys: Keys, following: Keys) -> Keys:
    return keys * ODD + following


def positions(table: Keys, keys: Keys) -> Ints:
    """Where each key is in a sorted table, or -1."""
    if not len(table):
        return np.full(len(keys), -1)
    # Searching in order keeps the table in the processor's cache.
    order = keys.argsort()
    found = np.empty_like(order)
    found[order] = table.searchsorted(keys[order]).clip(max=len(table) - 1)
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
        self._prefixes, rows = np.unique(prefixes, return_inverse=True)
        self._entries = np.full(len(self._prefixes), -1)  # the one that a prefix completes
        self._entries[rows[tokens.after == 0]] = tokens.owners[tokens.after == 0]

    def find(self, tokens: Tokens, keys: Keys) -> Chunks:
        """Every occurrence, with its entry's number as its label."""
        found = []
        first, prefixes, length = np.arange(len(tokens)), keys, 1
        while len(first):
            rows = positions(self._prefixes, prefixes)
            first, prefixes, rows = first[rows >= 0], prefixes[rows >= 0], rows[rows >= 0]
            entries = self._entries[rows]
            found.append(Chunks(first, first + length, entries).take(entries >= 0))
            room = tokens.after[first] >= length
            first, prefixes = first[room], extended(prefixes[room], keys[first[room] + length])
            length += 1
        return Chunks.joined(found)
