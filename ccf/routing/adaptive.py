"""The default policy: buy the answer that is worth most, and stop when a task is sure enough."""

from collections import Counter
from collections.abc import Sequence
from math import ceil

import numpy as np

from ccf.estimates import Estimate, Value
from ccf.inference import Record, aggregate
from ccf.routing.base import Candidate, Decision, Plan, Policy, Refit, Situation, Verdict
from ccf.routing.skills import Skill, measure_skills

SURE = 0.97
MOST_ANSWERS = 7
TRIAL = 5
ROUNDS = 12


class AdaptivePolicy(Policy):
    def wants_gold(self, skill: Skill, situation: Situation) -> str | None:
        return f"gold task {skill.gold + 1} of a newcomer's {TRIAL}" if skill.gold < TRIAL else None

    def choose(self, skill: Skill, shortlist: Sequence[Candidate], situation: Situation) -> Decision:
        accuracy, trials = skill.accuracy(), skill.counts()[1]
        if trials < TRIAL or accuracy + 0.4 / trials**0.5 >= self.fitted.get("bar", 0):
            return Decision(0, "the most doubtful open task")
        if situation.waited >= 1:
            return Decision(0, "more accurate workers are away", relaxed=True)
        return Decision(None, f"held back at {accuracy:.0%} accuracy")

    def judge(self, prior: Estimate | None, answers: Sequence[tuple[Value, Skill]], category: str) -> Verdict:
        if not answers:
            return Verdict(prior, "open", 1 - prior.confidence if prior else 1.0, self.overlap or 1)
        values, accuracies = [value for value, _ in answers], [skill.accuracy() for _, skill in answers]
        return self._verdict(self.kind.weigh(prior, values, accuracies, self.labels), len(answers))

    def refit(self, record: Record) -> Refit:
        inference = aggregate(record, kind=self.kind.name)
        skills, counts = measure_skills(record, inference), Counter(record.tasks)
        verdicts = {
            task: self._verdict(estimate, counts[task])
            for task, estimate in zip(inference.tasks, inference.estimates, strict=True)
            if task not in record.gold
        }
        bar = float(np.quantile([skill.accuracy() for skill in skills.values()] or [0], 0.7))
        return Refit(verdicts, skills, inference.credit, {"bar": bar})

    def plan(self, situation: Situation, rounds: int) -> Plan:
        answers = max(20, ceil((situation.budget or 3 * situation.items) / ROUNDS))
        return Plan(ceil(answers / (self.overlap or 1)), answers)

    def _verdict(self, estimate: Estimate, answers: int) -> Verdict:
        sure = estimate.confidence >= SURE
        if answers < (self.overlap or (0 if sure else MOST_ANSWERS)):
            return Verdict(estimate, "open", 1 - estimate.confidence, self.overlap - answers if self.overlap else 1)
        return Verdict(estimate, "settled" if estimate.confidence > 0.7 else "contested", 0.0, 0)
