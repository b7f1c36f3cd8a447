"""A document cut into passages that can be read by themselves, with their terms. Every question shares this work."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias
from unicodedata import normalize

import numpy as np
import regex
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher

from ccf.estimates import Floats
from ccf.formats.documents import PAGE_BREAK
from ccf.text.folding import fold
from ccf.text.tokens import split

Sparse: TypeAlias = sparse.csr_array

# In characters. A heading or a short item of a list says too little alone, and a page is too much to read.
SHORTEST = 80
LONGEST = 700
STEM = 5  # letters; cutting words short stands in for a stemmer in any language
TERMS = 2**17
PAIR_WEIGHT = 0.5  # pairs of stems are so rare that they would drown the stems
CACHED_DOCUMENTS = 2000

_ITEM = r"(?:\(?\w{1,4}\)|\d+(?:\.\d+)*\.|[-•*])\s"
_BREAK = regex.compile(
    r"(?<=\w{2}[)”\"’]?[.!?][)”\"’]?)(?<!\b(?:\p{Lu}\p{Ll}{1,2}|\d+)\.)\s+(?=[(“\"]?[\p{Lu}\p{Lo}])"  # a sentence ends
    r"|(?<=[。！？।؟])\s*"
    # A line ends, unless it seems only to be wrapped, as a PDF's are.
    rf"|(?<=[.;:!?](?: and| or)? ?|^.{{0,50}})[\r\n\f]\s*|[\r\n\f]\s*(?={_ITEM})|\n\s*\n\s*",
    regex.MULTILINE,
)
_HASHER = FeatureHasher(TERMS // 2, input_type="string", alternate_sign=False, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Passages:
    text: str
    spans: list[tuple[int, int]]  # in order, apart, and at least one

    def __len__(self) -> int:
        return len(self.spans)

    @cached_property
    def texts(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]

    @cached_property
    def spellings(self) -> list[str]:
        return list(map(spelling, self.texts))

    @cached_property
    def counts(self) -> Sparse:
        """A row per passage, and a column per term."""
        return count_terms(self.spellings)

    @cached_property
    def lengths(self) -> Floats:
        return np.array([end - start for start, end in self.spans], dtype=float)

    def showing(self, start: int, end: int) -> list[int]:
        """The passages that are mostly inside a span, and the one that holds most of it."""
        last = max(bisect_left(self.spans, (end,)), 1)
        first = max(bisect_right(self.spans, (start,)) - 1, 0)
        shared = {row: min(end, self.spans[row][1]) - max(start, self.spans[row][0]) for row in range(first, last)}
        most = max(shared.values())
        return [row for row, size in shared.items() if size == most or 2 * size >= self.lengths[row]]


@lru_cache(CACHED_DOCUMENTS)
def passages_of(text: str) -> Passages:
    spans: list[tuple[int, int]] = []
    for start, end in _sentences(text):
        if spans and spans[-1][1] - spans[-1][0] < SHORTEST and end - spans[-1][0] <= LONGEST:
            # Joined to the footer of the page before, a passage would seem to be on that page.
            start = start if PAGE_BREAK in text[spans[-1][1] : start] else spans.pop()[0]
        spans.append((start, end))
    return Passages(text, spans or [(0, len(text))])


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    edges = [0, *(edge for match in _BREAK.finditer(text) for edge in match.span()), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        while end - start > LONGEST:
            places = (text.rfind(mark, start + LONGEST // 3, start + LONGEST) for mark in ("; ", "；", ", ", "，", " "))
            cut = next((place + 1 for place in places if place > 0), start + LONGEST)
            yield start, cut
            start = cut + text[cut].isspace()
        if text[start:end].strip():
            yield start, end


def spelling(text: str) -> str:
    """The text's words, folded, each after one space."""
    return "".join(f" {token}" for token in split(fold(normalize("NFKC", text))) if token[0].isalnum())


def count_terms(spellings: Sequence[str]) -> Sparse:
    """The first half of the terms are stems, and the second half are two stems in a row."""
    stems = [[word[:STEM] for word in words.split()] for words in spellings]
    pairs = (map(" ".join, pairwise(own)) for own in stems)
    return Sparse(sparse.hstack([_HASHER.transform(stems), _HASHER.transform(pairs)], "csr"))


class Vocabulary(NamedTuple):
    """What the whole collection says of its terms."""

    rarity: Floats  # each term's inverse frequency among passages
    length: float  # of the mean passage

    @classmethod
    def of(cls, corpus: Sequence[Passages]) -> "Vocabulary":
        lengths = np.concatenate([[SHORTEST], *(passages.lengths for passages in corpus)])
        terms = np.concatenate([np.empty(0, int), *(passages.counts.indices for passages in corpus)])
        rarity = np.log((len(lengths) + 1) / (np.bincount(terms, minlength=TERMS) + 0.5))
        return cls(rarity.astype(np.float32), float(lengths.mean()))

    def vectors(self, counts: Sparse) -> Sparse:
        """TF-IDF rows of unit length."""
        weights = (1 + np.log(counts.data)) * self.rarity[counts.indices]
        weights[counts.indices >= TERMS // 2] *= PAIR_WEIGHT
        rows = np.arange(counts.shape[0]).repeat(np.diff(counts.indptr))
        return Sparse(
            (weights / np.sqrt(np.bincount(rows, weights**2))[rows], counts.indices, counts.indptr), counts.shape
        )
