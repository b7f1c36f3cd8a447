"""TF-IDF of a document's terms, field by field. Terms are hashed to columns, so a later item can bring new ones."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

from ccf.estimates import Document
from ccf.learners.base import State
from ccf.learners.chunks import in_chunks, tokenized
from ccf.learners.clues import shape
from ccf.learners.vectors import inverse_frequency, unit
from ccf.text.folding import fold
from ccf.text.phrases import Describer, Keys, extended, token_keys
from ccf.text.references import References
from ccf.text.tokens import Ints, Tokens

BITS = 21
COLUMNS = 1 << BITS

# Each sort of term is scaled to its own length, so that the many do not drown the few.
WEIGHTS = {
    "words": 0.9,
    "pairs": 0.7,
    "pieces": 1.2,
    "patterns": 0.8,
    "title words": 0.7,
    "title pairs": 0.5,
    "references": 0.5,
}
# Most of these occur once, and would take up a document's length while teaching nothing.
MUST_RECUR = {"pairs", "patterns", "title pairs"}
# In a pattern, a word in fewer than this share of the documents stands for its shape: "who is Xx", "the x of".
COMMON = 0.01
# Word order is read from a text's first tokens only. Beyond them it triples the features and adds nothing.
OPENING = 300
LONGEST_WORD = 40

_shapes = Describer(lambda form: [shape(form)])


class Terms:
    def __init__(self, references: References) -> None:
        self.references = references
        self.documents = 0
        self.spread = np.zeros(COLUMNS, dtype=np.int32)  # how many documents have each term

    def read(self, corpus: Sequence[Document]) -> None:
        chunks = [(chunk, *tokenized(chunk)) for chunk in in_chunks(corpus)]
        self.documents, self.spread = len(corpus), np.zeros(COLUMNS, dtype=np.int32)
        for chunk, texts, titles in chunks:
            for _, counts in self._plain_counts(chunk, texts, titles):
                np.add.at(self.spread, counts.indices, np.int32(1))
        for _, texts, _ in chunks:  # only now is it known which words are common
            np.add.at(self.spread, self._patterns(texts).indices, np.int32(1))

    def weigh(self, documents: Sequence[Document], texts: Tokens, titles: Tokens) -> csr_array:
        """A row of length 1 for each document."""
        total = csr_array((len(documents), COLUMNS), dtype=np.float32)
        for sort, counts in chain(self._plain_counts(documents, texts, titles), [("patterns", self._patterns(texts))]):
            spread = self.spread[counts.indices]
            counts.data = (1 + np.log(counts.data)) * inverse_frequency(spread, self.documents)
            if sort in MUST_RECUR:
                counts.data[spread < 2] = 0
            total += WEIGHTS[sort] * unit(counts)
        return unit(total)

    def state(self) -> State:
        terms = np.flatnonzero(self.spread).astype(np.int32)
        return {"documents": self.documents, "terms": terms, "spread": self.spread[terms]}

    def restore(self, state: State) -> None:
        self.documents, self.spread = state["documents"], np.zeros(COLUMNS, dtype=np.int32)
        self.spread[state["terms"]] = state["spread"]

    def _plain_counts(
        self, documents: Sequence[Document], texts: Tokens, titles: Tokens
    ) -> Iterator[tuple[str, csr_array]]:
        for field, tokens in (("", texts), ("title ", titles)):
            keys = token_keys(tokens)
            yield f"{field}words", _tally(_columns(f"{field}words", keys), tokens.bounds)
            yield f"{field}pairs", _count_pairs(f"{field}pairs", tokens, keys, gap=1)
        uses = csr_array(
            (np.ones(len(texts), "f"), texts.ids.astype(np.int32), texts.bounds.astype(np.int32)),
            shape=(len(documents), len(texts.forms)),
        )
        yield "pieces", (uses @ _count_lists("pieces", list(map(_pieces, texts.forms)))).sorted_indices()
        found = [list(map(_hash, self.references.find(document.text))) for document in documents]
        yield "references", _count_lists("references", found)

    def _patterns(self, tokens: Tokens) -> csr_array:
        keys = token_keys(tokens)
        common = self.spread[_columns("words", keys)] > max(1, COMMON * self.documents)
        keys = np.where(common, keys, _shapes(tokens)[0])
        return _count_pairs("near", tokens, keys, gap=1) + _count_pairs("far", tokens, keys, gap=2)


def _columns(sort: str, keys: Keys) -> Ints:
    mixed = extended(keys ^ np.uint64(_hash(sort)), keys >> np.uint64(32))
    return (mixed >> np.uint64(64 - BITS)).astype(np.int32)


def _count_pairs(sort: str, tokens: Tokens, keys: Keys, gap: int) -> csr_array:
    """Each token with the one `gap` before it. The start of a text counts as a token."""
    opening = np.flatnonzero(tokens.before < OPENING)
    pairs = extended(tokens.shifted(keys, -gap), keys)[opening]
    return _tally(_columns(sort, pairs), opening.searchsorted(tokens.bounds))


def _count_lists(sort: str, rows: Sequence[Sequence[int]]) -> csr_array:
    keys = np.fromiter(chain.from_iterable(rows), dtype=np.uint64)
    return _tally(_columns(sort, keys), np.cumsum([0, *map(len, rows)]))


def _tally(columns: Ints, bounds: Ints) -> csr_array:
    ones = np.ones(len(columns), dtype=np.float32)
    counts = csr_array((ones, columns, bounds.astype(np.int32)), shape=(len(bounds) - 1, COLUMNS))
    counts.sum_duplicates()
    return counts


@lru_cache(maxsize=1 << 17)
def _pieces(form: str) -> tuple[int, ...]:
    """Runs of three and four letters, which inflected and misspelt forms share. A lone character has none."""
    word = f"<{fold(form[:LONGEST_WORD])}>"
    sizes = (3, 4) if len(form) > 1 else ()
    return tuple(_hash(word[start : start + size]) for size in sizes for start in range(len(word) - size + 1))


def _hash(text: str) -> int:
    return crc32(text.encode(errors="surrogatepass"))
