"""Weighs single labels while they are being bought, with the model of `ccf.inference.bought`."""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from typing import Any

import numpy as np

from ccf.estimates import MOST_SCORES, Estimate
from ccf.inference import Inference, Record
from ccf.inference.bought import LEAST_KNOWN, MOST_KNOWN, USUAL_MISLEADING, Fit, discount, lift
from ccf.inference.hints import LEAST_CHANCE, USUAL_WEIGHT
from ccf.routing.weighing import Weigher


class LabelWeigher(Weigher):
    @property
    def chance(self) -> float:
        return 1 / max(2, len(self.labels))

    def weigh_task(self, prior: Estimate | None, answers: Sequence[tuple[str, float]]) -> Estimate:
        named = (prior.scores or {prior.value: prior.confidence}) if prior else self.fitted.get("shares", {})
        trust = self.fitted.get("trust", USUAL_WEIGHT) if prior else 1
        # The labels that are not named share what is left evenly, so they need no work each.
        unnamed = (max(0.0, 1 - sum(named.values())) / max(1, len(self.labels) - len(named)) + LEAST_CHANCE) ** trust
        odds = {label: (chance + LEAST_CHANCE) ** trust for label, chance in named.items()}
        earlier: Counter[str] = Counter()
        for label, accuracy in answers:
            knows = min(max((accuracy - self.chance) / (1 - self.chance), LEAST_KNOWN), MOST_KNOWN)
            odds[label] = odds.get(label, unnamed) * lift(knows, self.chance, float(earlier[label]))
            earlier[label] += 1
        likeliest = nlargest(MOST_SCORES, odds, key=odds.__getitem__)
        best = likeliest[0]
        total = sum(odds.values()) + unnamed * max(0, len(self.labels) - len(odds))
        scores = {label: odds[label] / total for label in likeliest}
        return Estimate(best, scores[best], best, scores)

    def weigh_all(self, record: Record) -> tuple[Inference, dict[str, Any]]:
        fit = Fit(record)
        shares = {fit.labels[code]: float(fit.shares[code]) for code in np.argsort(-fit.shares)[:MOST_SCORES]}
        return fit.inference(0), {"trust": fit.trust, "misleading": fit.misleading, "shares": shares}

    def report(self, estimate: Estimate) -> Estimate:
        misleading, size = self.fitted.get("misleading", USUAL_MISLEADING), max(1, len(self.labels))
        scores = {label: discount(chance, misleading, size) for label, chance in (estimate.scores or {}).items()}
        return estimate._replace(confidence=discount(estimate.confidence, misleading, size), scores=scores)
