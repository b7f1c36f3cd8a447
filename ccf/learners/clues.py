"""What a tagger can see of a token: its spelling, its neighbours and the word lists that it is in."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from unicodedata import category

import numpy as np

from ccf.text.folding import fold
from ccf.text.phrases import Keys, Lexicon, extended, key_of, token_keys
from ccf.text.tags import BEGIN, END, INSIDE, SINGLE, Chunks
from ccf.text.tokens import Tokens, is_unspaced


def shape(form: str) -> str:
    """The classes of a form's characters, without repeats: Paris and Äänekoski have one shape, 三 and 万 another."""
    if is_unspaced(form):
        return "numeral" if form.isnumeric() else "character"
    return "".join(name for name, _ in groupby(map(category, form)))


@lru_cache(maxsize=1 << 17)
def _spelling(form: str) -> tuple[int, ...]:
    word = fold(form)
    affixes = [word[:2], word[:3], word[:4], word[-1:], word[-2:], word[-3:], word[-4:]]
    return key_of(shape(form)), *(key_of(affix) if len(word) > 1 else 0 for affix in affixes)


def mark(found: Chunks, count: int) -> Keys:
    """For each token, its place in the longest chunk that begins, ends or lies there, in bits of their own."""
    marks = np.zeros((4, count), dtype=np.uint64)
    lengths = (found.stop - found.first).clip(max=5)
    single = lengths == 1
    marks[SINGLE - 1, found.first[single]] = 1
    marks[BEGIN - 1, found.first[~single]] = lengths[~single]
    marks[END - 1, found.stop[~single] - 1] = lengths[~single]
    depth = np.bincount(found.first[~single] + 1, minlength=count) - np.bincount(
        found.stop[~single] - 1, minlength=count
    )
    marks[INSIDE - 1] = depth.cumsum() > 0
    return marks[0] | marks[1] << 3 | marks[2] << 6 | marks[3] << 9


class Clues:
    def __init__(self, lists: Mapping[str, Sequence[str]]) -> None:
        self.lexicons = [Lexicon(lists[name]) for name in sorted(lists)]

    def columns(self, tokens: Tokens) -> Iterator[Keys]:
        """A key for each token in each column, or 0 where the clue is absent."""
        words = token_keys(tokens)
        shapes, *affixes = tokens.each(_spelling, (np.uint64, 8)).T
        word = {by: tokens.shifted(words, by) + 1 for by in range(-2, 3)}
        look = {by: tokens.shifted(shapes + tokens.joined, by) + 1 for by in range(-1, 2)}
        yield np.ones_like(words)
        yield from word.values()
        yield from (extended(word[by], word[by + 1]) for by in range(-2, 2))
        yield extended(word[-1], word[1])
        yield from look.values()
        yield extended(extended(look[-1], look[0]), look[1])
        yield from affixes
        for lexicon in self.lexicons:
            yield mark(lexicon.find(tokens, words), len(tokens))
