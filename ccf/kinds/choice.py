"""One label for the whole item."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from random import Random

from ccf.estimates import MOST_SCORES, Estimate
from ccf.inference.methods import FOR_LABELS
from ccf.kinds.base import Kind, Mark, parse_label


class Choice(Kind):
    name = "choice"
    column = "label"
    fewest_labels = 2
    default_model = "knn"
    methods = FOR_LABELS

    def parse(self, value: object, *, text: str | None = None, labels: Collection[str] | None = None) -> str:
        return parse_label(value, labels)

    def relabel(self, value: str, names: Mapping[str, str]) -> str:
        return names[value]

    def marks(self, value: str) -> set[Mark]:
        return {(value,)}

    def category(self, value: str) -> str:
        return value

    def vote(self, values: Sequence[str], weights: Sequence[float]) -> Estimate:
        """Each answer counts as much as its worker is accurate (the paper's equation 4)."""
        total = sum(weights)
        shares: dict[str, float] = defaultdict(float)
        for label, weight in zip(values, weights, strict=True):
            shares[label] += weight / total if total else 1 / len(values)
        winner = max(shares, key=shares.__getitem__)
        return Estimate(winner, min(1.0, shares[winner]), winner, dict(shares))

    def chance(self, labels: Sequence[str]) -> float:
        return 1 / max(2, len(labels))

    def weigh(
        self, prior: Estimate | None, values: Sequence[str], accuracies: Sequence[float], labels: Sequence[str]
    ) -> Estimate:
        known = (prior.scores if prior else None) or {}
        rest = max(1e-4, 1 - sum(known.values())) / max(1, len(labels) - len(known))
        odds = {label: known.get(label, rest) + 1e-4 for label in labels}
        for label, accuracy in zip(values, accuracies, strict=True):
            odds[label] *= max(1.0, accuracy / (1 - accuracy) * min(len(labels) - 1, 3))
        total = sum(odds.values())
        ranked = sorted(odds, key=odds.__getitem__, reverse=True)[:MOST_SCORES]
        return Estimate(ranked[0], odds[ranked[0]] / total, ranked[0], {label: odds[label] / total for label in ranked})

    def mistake(self, value: str, text: str, labels: Sequence[str], rng: Random) -> str:
        return rng.choice([label for label in labels if label != value] or [value])


choice = Choice()
