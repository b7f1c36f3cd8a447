"""What is known of one worker's accuracy on one question."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import isnan, sqrt

from ccf.inference import Inference, Record


@dataclass
class Skill:
    """Plain JSON under `dataclasses.asdict`, and small: it is read and written with every answer."""

    hits: dict[str, float] = field(default_factory=dict)  # by category
    trials: dict[str, float] = field(default_factory=dict)
    answers: int = 0  # gold included
    gold: int = 0

    def record(self, category: str, credit: float) -> None:
        self.hits[category] = self.hits.get(category, 0) + credit
        self.trials[category] = self.trials.get(category, 0) + 1

    def counts(self, category: str | None = None) -> tuple[float, float]:
        """Hits and trials in one category, or in all."""
        if category is None:
            return sum(self.hits.values()), sum(self.trials.values())
        return self.hits.get(category, 0), self.trials.get(category, 0)

    def accuracy(self, category: str | None = None) -> float:
        hits, trials = self.counts(category)
        return (hits + 1) / (trials + 2)

    def interval(self, category: str | None = None) -> tuple[float, float]:
        """Holds the true accuracy about 95 times in 100."""
        accuracy = self.accuracy(category)
        reach = 1.96 * sqrt(accuracy * (1 - accuracy) / (self.counts(category)[1] + 3))
        return max(0.0, accuracy - reach), min(1.0, accuracy + reach)


def measure_skills(record: Record, inference: Inference) -> dict[str, Skill]:
    categories = dict(zip(inference.tasks, inference.estimates.categories, strict=True)) | dict(record.categories)
    skills: dict[str, Skill] = defaultdict(Skill)
    for task, worker, credit in zip(record.tasks, record.workers, inference.credit.tolist(), strict=True):
        if not isnan(credit):
            skills[worker].record(categories[task], credit)
    gold = Counter(worker for task, worker in zip(record.tasks, record.workers, strict=True) if task in record.gold)
    for worker, answers in Counter(record.workers).items():
        skills[worker].answers, skills[worker].gold = answers, gold[worker]
    return dict(skills)
