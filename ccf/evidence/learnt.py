"""The labelling function that learns which terms evidence has."""

from collections.abc import Iterable

import numpy as np

from ccf.estimates import Floats
from ccf.evidence.base import Inquiry, LabellingFunction, Proposal, scored
from ccf.evidence.passages import TERMS, Passages, Vocabulary


class Learnt(LabellingFunction):
    """Its weights are fitted together with the label model's, so that it learns what the other functions miss."""

    def __init__(self, inquiry: Inquiry, weights: Floats | None = None) -> None:
        super().__init__(inquiry)
        self.weights = np.zeros(TERMS) if weights is None else weights

    def propose(self, passages: Passages, vocabulary: Vocabulary) -> Iterable[Proposal]:
        lead = (vocabulary.vectors(passages.counts) @ self.weights).clip(min=0)
        return scored(passages, lead / (1 + lead))
