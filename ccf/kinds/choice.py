"""One label for the whole item."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from random import Random

from ccf.estimates import Estimate
from ccf.inference.methods import FOR_LABELS
from ccf.kinds.base import Kind, Mark, parse_label


class Choice(Kind):
    name = "choice"
    column = "label"
    fewest_labels = 2
    default_model = "linear"
    methods = FOR_LABELS
    weigher = "labels"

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

    def assemble(self, marks: Sequence[Mark]) -> str:
        return marks[0][0]

    def mistake(self, value: str, text: str, labels: Sequence[str], rng: Random) -> str:
        return rng.choice([label for label in labels if label != value] or [value])


choice = Choice()
