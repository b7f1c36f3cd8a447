"""The items of a question that runs in memory, and the model that reads them if it has one."""

from collections.abc import Mapping, Sequence

import numpy as np

from ccf.estimates import Document, Estimate, Estimates
from ccf.learners.base import FEWEST_EXAMPLES, Learner
from ccf.learners.selection import OVERSAMPLE, SELECTIONS, pick_batch, varied_sample
from ccf.learners.training import train


class Pool:
    """With no model, items are opened in their order, and only people label them."""

    def __init__(self, items: Sequence[str], documents: Mapping[str, Document]) -> None:
        self.items = items  # gold aside
        self.documents = documents
        self.selection = next(iter(SELECTIONS.values()))

    def learn(self, examples: Mapping[str, Estimate]) -> dict[str, Estimate]:
        """Trains on the examples, and returns a prior for each from a model that never saw it."""
        return {}

    def predict(self, items: Sequence[str]) -> dict[str, Estimate]:
        return {}

    def pick(self, unanswered: Sequence[str], count: int, seen: Mapping[str, int]) -> list[str]:
        """The items that people should see next, given how many of each category they have seen."""
        return list(unanswered[:count])


class ReadPool(Pool):
    def __init__(self, items: Sequence[str], documents: Mapping[str, Document], learner: Learner) -> None:
        super().__init__(items, documents)
        self.learner = learner
        learner.read(list(documents.values()))
        self._features = learner.encode(list(documents.values()))
        self._row = {item: row for row, item in enumerate(documents)}
        self._examples = 0

    def learn(self, examples: Mapping[str, Estimate]) -> dict[str, Estimate]:
        self._examples = len(examples)
        if not self._trained:
            return {}
        values, weights = zip(*(example[:2] for example in examples.values()), strict=True)
        priors = train(self.learner, self._features[self._rows(list(examples))], values, np.array(weights))
        return dict(zip(examples, priors, strict=True))

    def predict(self, items: Sequence[str]) -> dict[str, Estimate]:
        return dict(zip(items, self._score(items), strict=True)) if items and self._trained else {}

    def pick(self, unanswered: Sequence[str], count: int, seen: Mapping[str, int]) -> list[str]:
        if not unanswered:
            return []
        if not self._trained:
            sample = varied_sample([self.documents[item] for item in unanswered], count, self._examples)
            return [unanswered[row] for row in sample]
        estimates = self._score(unanswered)
        doubt = self.selection(estimates, np.random.default_rng(self._examples))
        rows = np.argsort(-doubt, kind="stable")[: OVERSAMPLE * count].tolist()
        documents = [self.documents[unanswered[row]] for row in rows]
        batch = pick_batch(documents, doubt[rows], [estimates.categories[row] for row in rows], count, seen)
        return [unanswered[rows[index]] for index in batch]

    @property
    def _trained(self) -> bool:
        return self._examples >= FEWEST_EXAMPLES

    def _rows(self, items: Sequence[str]) -> np.ndarray:
        return np.array([self._row[item] for item in items])

    def _score(self, items: Sequence[str]) -> Estimates:
        return self.learner.predict(self._features[self._rows(items)])
