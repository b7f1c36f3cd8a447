"""Word2vec on the project's own texts, which tells a model that two words are alike before any label does."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from ccf.estimates import Document, Floats
from ccf.learners.base import State
from ccf.learners.chunks import in_chunks, tokenized
from ccf.text.folding import fold
from ccf.text.phrases import Keys, positions, token_keys
from ccf.text.tokens import Ints, Tokens

DIMENSIONS = 96
MOST_WORDS = 50_000
# Training takes as many passes as fit into this many tokens, so a small corpus gets more of them.
TOKENS_TRAINED = 20_000_000
MOST_PASSES = 30
LONGEST_SENTENCE = 10_000  # gensim ignores the rest
TITLE_WEIGHT = 0.67


@dataclass(frozen=True)
class WordVectors:
    keys: Keys  # sorted
    vectors: Floats  # scaled by their words' inverse document frequency
    centres: Floats  # of the corpus's texts, and of its titles if it has any

    @classmethod
    def blank(cls) -> "WordVectors":
        return cls(np.empty(0, dtype=np.uint64), np.empty((0, DIMENSIONS), "f"), np.zeros((1, DIMENSIONS), "f"))

    @classmethod
    def learnt(cls, corpus: Sequence[Document]) -> "WordVectors":
        chunks = [tokenized(chunk) for chunk in in_chunks(corpus)]
        documents = [
            title + text for texts, titles in chunks for text, title in zip(_words(texts), _words(titles), strict=True)
        ]
        if not any(documents):
            return cls.blank()
        keys, vectors = _word2vec(documents)
        fields = 2 if any(document.title for document in corpus) else 1
        uncentred = cls(keys, vectors, np.zeros((fields, DIMENSIONS), dtype=np.float32))
        means = (np.vstack([uncentred._means(chunk[field]) for chunk in chunks]) for field in range(fields))
        return replace(uncentred, centres=np.array([rows.sum(0) / max(1, rows.any(1).sum()) for rows in means], "f"))

    @classmethod
    def restored(cls, state: State) -> "WordVectors":
        return cls(state["word_keys"], state["word_vectors"], state["word_centres"])

    def state(self) -> State:
        return {"word_keys": self.keys, "word_vectors": self.vectors, "word_centres": self.centres}

    def embed(self, texts: Tokens, titles: Tokens) -> Floats:
        """A vector of length 1 for each document, or of zeros if none of its words is known."""
        parts = []
        for tokens, centre, weight in zip((texts, titles), self.centres, (1, TITLE_WEIGHT), strict=False):
            means = self._means(tokens)
            # All means point much the same way; what tells texts apart is how they differ from it.
            parts.append(weight * unit(np.where(means.any(axis=1, keepdims=True), means - centre, 0)))
        return unit(np.hstack(parts))

    def _means(self, tokens: Tokens) -> Floats:
        rows = positions(self.keys, token_keys(tokens))
        known = rows >= 0
        counts = csr_array(
            (np.ones(known.sum(), dtype=np.float32), (tokens.owners[known], rows[known])),
            shape=(len(tokens.texts), len(self.keys)),
        )
        counts.data = 1 + np.log(counts.data)
        return unit(counts @ self.vectors)


def inverse_frequency(spread: Ints, documents: int) -> Floats:
    return 1 + np.log((1 + documents) / (1 + spread.astype(np.float32)))


def unit(rows: Floats) -> Floats:
    return normalize(rows, copy=False) if rows.shape[0] else rows


def _words(tokens: Tokens) -> list[list[str]]:
    words = tokens.each(fold, object).tolist()
    return [words[low:high] for low, high in pairwise(tokens.bounds.tolist())]


def _word2vec(documents: list[list[str]]) -> tuple[Keys, Floats]:
    from gensim.models import Word2Vec  # a second to import, and only `read` needs it

    spread = Counter(chain.from_iterable(map(set, documents)))
    model = Word2Vec(
        [words[at : at + LONGEST_SENTENCE] for words in documents for at in range(0, len(words), LONGEST_SENTENCE)],
        vector_size=DIMENSIONS,
        window=12,
        alpha=0.05,
        sample=1e-4,
        min_count=1,
        max_final_vocab=MOST_WORDS,
        epochs=int(np.clip(TOKENS_TRAINED // sum(map(len, documents)), 1, MOST_PASSES)),
        workers=1,  # more would make it differ from run to run
    )
    words = model.wv.index_to_key
    rarity = inverse_frequency(np.array([spread[word] for word in words]), len(documents))
    keys = token_keys(Tokens.of_split([words]))
    order = keys.argsort()
    return keys[order], (model.wv.vectors * rarity[:, None])[order]
