"""Baselines: the usual vote among whoever comes, and the main paper's policy, which builds on it."""

from collections import Counter
from collections.abc import Sequence
from math import ceil
from typing import ClassVar

from ccf.estimates import Estimate, Value
from ccf.inference import Record, aggregate
from ccf.routing.base import Candidate, Decision, Plan, Policy, Refit, Situation, Verdict
from ccf.routing.skills import Skill, count_skills

GOLD_TASKS = 15
OVERLAP = 3
ROUNDS = 12
BEST_SHARE = 1 / 3  # of the workers, who count as the best in a category


def raw_rate(skill: Skill, category: str) -> float:
    """The paper's E / (E + F), or the overall rate in a category that the worker has not met."""
    hits, trials = skill.counts(category if category in skill.trials else None)
    return hits / trials if trials else 0.5


class MajorityPolicy(Policy):
    """Whoever comes gets the next task, and every answer counts alike."""

    method: ClassVar[str] = "majority"

    def wants_gold(self, skill: Skill, situation: Situation) -> str | None:
        return None

    def choose(self, skill: Skill, shortlist: Sequence[Candidate], situation: Situation) -> Decision:
        return Decision(0, "the next open task")

    def judge(self, prior: Estimate | None, answers: Sequence[tuple[Value, Skill]], category: str) -> Verdict:
        if not answers:
            return Verdict(prior, "open", -prior.confidence if prior else 0.0, self.overlap or OVERLAP)
        values, weights = [value for value, _ in answers], [self._weight(skill, category) for _, skill in answers]
        return self._verdict(self.kind.vote(values, weights), len(answers))

    def refit(self, record: Record, situation: Situation | None = None) -> Refit:
        inference = aggregate(record, kind=self.kind.name, method=self.method)
        counts = Counter(record.tasks)
        verdicts = {
            task: self._verdict(estimate, counts[task])
            for task, estimate in zip(inference.tasks, inference.estimates, strict=True)
            if task not in record.gold
        }
        return Refit(verdicts, count_skills(record, inference), inference.credit, {})

    def plan(self, situation: Situation, rounds: int) -> Plan:
        overlap = self.overlap or OVERLAP
        affordable = min(situation.items, (situation.budget or situation.items * overlap) / overlap)
        tasks = max(10, ceil(affordable / ROUNDS))
        return Plan(tasks, tasks * overlap)

    def _weight(self, skill: Skill, category: str) -> float:
        return 1.0

    def _verdict(self, estimate: Estimate, answers: int) -> Verdict:
        # Begun tasks come first, so that a budget does not end on many half-answered ones.
        places = (self.overlap or OVERLAP) - answers
        if places > 0:
            return Verdict(estimate, "open", answers, places)
        return Verdict(estimate, "settled" if estimate.confidence > 0.5 else "contested", 0.0, 0)


class PaperPolicy(MajorityPolicy):
    """The paper's section 5: gold first, the best workers of each category, a weighted vote."""

    method = "paper"

    def wants_gold(self, skill: Skill, situation: Situation) -> str | None:
        return f"gold task {skill.gold + 1} of {GOLD_TASKS}" if skill.gold < GOLD_TASKS else None

    def choose(self, skill: Skill, shortlist: Sequence[Candidate], situation: Situation) -> Decision:
        bars = self.fitted.get("bars", {})
        rates = [raw_rate(skill, candidate.category) for candidate in shortlist]
        for index, (candidate, rate) in enumerate(zip(shortlist, rates, strict=True)):
            if not skill.trials or rate >= bars.get(candidate.category, 0):
                return Decision(index, f"among the best in this category, at {rate:.0%}")
        if situation.waited >= 1:
            return Decision(rates.index(max(rates)), "the best workers in this category are away", relaxed=True)
        return Decision(None, "not among the best in any open category")

    def refit(self, record: Record, situation: Situation | None = None) -> Refit:
        refit = super().refit(record)
        skills = refit.skills.values()
        best = min(len(skills), max(self.overlap or OVERLAP, ceil(BEST_SHARE * len(skills))))
        refit.fitted["bars"] = {
            category: sorted(raw_rate(skill, category) for skill in skills)[-best]
            for category in {category for skill in skills for category in skill.trials}
        }
        return refit

    def _weight(self, skill: Skill, category: str) -> float:
        return raw_rate(skill, category)
