"""Spans in the CoNLL layout: a token and its BIO tag on each line, and a blank line after each text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from ccf.errors import InputError
from ccf.text.tokens import tokenize


def conll_lines(text: str, spans: Sequence[Sequence[Any]]) -> Iterator[str]:
    """Tokens are cut at the spans' borders, so that a span inside a word is kept."""
    ordered = sorted(set(map(tuple, spans)))
    for one, other in pairwise(ordered):
        if other[0] < one[1]:
            raise InputError(
                f"the spans {list(one)} and {list(other)} overlap, which BIO tags cannot hold; export as JSON Lines"
            )
    tokens = list(_cut_tokens(text, sorted({border for span in ordered for border in span[:2]})))
    tags = ["O"] * len(tokens)
    for start, end, label in ordered:
        name = re.sub(r"\s+", "_", label)  # readers split a line at any white space
        first = bisect_left(tokens, (start,))
        for index in range(first, bisect_left(tokens, (end,))):
            tags[index] = f"{'B' if index == first else 'I'}-{name}"
    for (start, end), tag in zip(tokens, tags, strict=True):
        yield f"{''.join(text[start:end].split())}\t{tag}\n"
    yield "\n"


def _cut_tokens(text: str, borders: list[int]) -> Iterator[tuple[int, int]]:
    for start, end in tokenize(text):
        cuts = [start, *borders[bisect_right(borders, start) : bisect_left(borders, end)], end]
        yield from ((low, high) for low, high in pairwise(cuts) if not text[low:high].isspace())
