"""Labelling functions that match words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from ccf.errors import located
from ccf.estimates import Floats
from ccf.evidence.base import Inquiry, LabellingFunction, Proposal, scored
from ccf.evidence.passages import Passages, Vocabulary, count_terms, spelling
from ccf.text.patterns import compile_pattern, find_all
from ccf.text.tokens import Ints

# BM25's usual constants.
SATURATION = 1.2
LENGTH_PENALTY = 0.75


class Keywords(LabellingFunction):
    """The more of a label's keywords a passage has, and the rarer they are, the higher its score."""

    def __init__(self, inquiry: Inquiry) -> None:
        super().__init__(inquiry)
        self.keywords = defaultdict(list)
        for label, keyword in inquiry.keywords:
            if words := spelling(keyword):
                self.keywords[label].append((words, count_terms([words]).indices))

    def propose(self, passages: Passages, vocabulary: Vocabulary) -> Iterator[Proposal]:
        for label, keywords in self.keywords.items():
            found = np.array([[keyword in text for keyword, _ in keywords] for text in passages.spellings])
            rarity = np.array([vocabulary.rarity[terms].max() for _, terms in keywords])
            # The root, since the first keyword found says the most.
            yield from scored(passages, np.sqrt(found @ rarity / rarity.sum()).clip(max=1), label)


class Patterns(LabellingFunction):
    def __init__(self, inquiry: Inquiry) -> None:
        super().__init__(inquiry)
        with located("patterns"):
            self.patterns = [(label, compile_pattern(pattern)) for label, pattern in inquiry.patterns]

    def propose(self, passages: Passages, vocabulary: Vocabulary) -> Iterable[Proposal]:
        found = ((label, match) for label, pattern in self.patterns for match in find_all(pattern, passages.text))
        return [Proposal(label, *match.span(), 1.0) for label, match in found if match[0]]


class Bm25(LabellingFunction):
    """Searches for the prompt, the questions to ask and the keywords."""

    @cached_property
    def query(self) -> tuple[Ints, Ints]:
        """Its terms, and how many of the parts have each."""
        parts = [self.inquiry.prompt, *self.inquiry.ask, *(keyword for _, keyword in self.inquiry.keywords)]
        return np.unique(count_terms(list(map(spelling, parts))).indices, return_counts=True)

    def scores(self, passages: Passages, vocabulary: Vocabulary) -> Floats:
        terms, repeats = self.query
        counts = passages.counts[:, terms].toarray()
        damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * passages.lengths / vocabulary.length)
        weights = repeats * vocabulary.rarity[terms]
        return counts / (counts + damping[:, None]) @ weights / max(weights.sum(), 1)

    def propose(self, passages: Passages, vocabulary: Vocabulary) -> Iterable[Proposal]:
        return scored(passages, self.scores(passages, vocabulary))
