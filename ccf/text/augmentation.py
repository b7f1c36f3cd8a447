"""Altered copies of a text, after Wei and Zou's Easy Data Augmentation (2019), in any script."""

from random import Random

from ccf.text.tokens import split

DELETED = 0.2
SWAPPED = 0.1


def altered(text: str, rng: Random) -> str:
    """The text with some tokens swapped, and some left out. At least one stays."""
    pieces = split(text)
    places = [place for place, piece in enumerate(pieces) if not piece.isspace()]
    for _ in range(int(SWAPPED * len(places))):
        one, other = rng.sample(places, 2)
        pieces[one], pieces[other] = pieces[other], pieces[one]
    for place in rng.sample(places, round(DELETED * len(places))):
        pieces[place] = ""
    return "".join(pieces)
