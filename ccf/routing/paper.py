"""The main paper's policy (section 5): gold first, the best workers of each category, a weighted vote."""

from collections import Counter
from collections.abc import Sequence
from math import ceil

from ccf.estimates import Estimate, Value
from ccf.inference import Record, aggregate
from ccf.routing.base import Candidate, Decision, Plan, Policy, Refit, Situation, Verdict
from ccf.routing.skills import Skill, measure_skills

GOLD_TASKS = 15
OVERLAP = 3
ROUNDS = 12
BEST_SHARE = 1 / 3  # of the workers, who count as the best in a category


def raw_rate(skill: Skill, category: str) -> float:
    """The paper's E / (E + F), or the overall rate in a category that the worker has not met."""
    hits, trials = skill.counts(category if category in skill.trials else None)
    return hits / trials if trials else 0.5


class PaperPolicy(Policy):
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

    def judge(self, prior: Estimate | None, answers: Sequence[tuple[Value, Skill]], category: str) -> Verdict:
        if not answers:
            return Verdict(prior, "open", -prior.confidence if prior else 0.0, self.overlap or OVERLAP)
        values, weights = [value for value, _ in answers], [raw_rate(skill, category) for _, skill in answers]
        return self._verdict(self.kind.vote(values, weights), len(answers))

    def refit(self, record: Record) -> Refit:
        inference = aggregate(record, kind=self.kind.name, method="paper")
        skills, counts = measure_skills(record, inference), Counter(record.tasks)
        verdicts = {
            task: self._verdict(estimate, counts[task])
            for task, estimate in zip(inference.tasks, inference.estimates, strict=True)
            if task not in record.gold
        }
        best = min(len(skills), max(self.overlap or OVERLAP, ceil(BEST_SHARE * len(skills))))
        bars = {
            category: sorted(raw_rate(skill, category) for skill in skills.values())[-best]
            for category in {category for skill in skills.values() for category in skill.trials}
        }
        return Refit(verdicts, skills, inference.credit, {"bars": bars})

    def plan(self, situation: Situation, rounds: int) -> Plan:
        overlap = self.overlap or OVERLAP
        affordable = min(situation.items, (situation.budget or situation.items * overlap) / overlap)
        tasks = max(10, ceil(affordable / ROUNDS))
        return Plan(tasks, tasks * overlap)

    def _verdict(self, estimate: Estimate, answers: int) -> Verdict:
        # Begun tasks come first, so that a budget does not end on many half-answered ones.
        places = (self.overlap or OVERLAP) - answers
        if places > 0:
            return Verdict(estimate, "open", answers, places)
        return Verdict(estimate, "settled" if estimate.confidence > 0.5 else "contested", 0.0, 0)
