"""One spelling for features. Stored texts are never folded."""

from functools import cache

from opencc import OpenCC


@cache
def _simplifier() -> OpenCC:
    return OpenCC("t2s")


class _Folded(dict[int, int]):
    """A table for `str.translate` that works out each character when it is first met."""

    def __missing__(self, point: int) -> int:
        character = chr(point).lower()[0]  # a few capitals, such as İ, lower to a letter and a mark
        # Some simplified forms are listed with a simpler one still.
        while character.isalpha() and (simpler := _simplifier().convert(character)) != character and len(simpler) == 1:
            character = simpler
        self[point] = ord(character)
        return self[point]


_FOLDED = _Folded()


def fold(text: str) -> str:
    """Lower case and simplified Chinese, character by character, so that offsets still hold."""
    return text.lower() if text.isascii() else text.translate(_FOLDED)
