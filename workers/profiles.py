"""What operators are told about each worker."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ccf.routing.skills import Skill
from tasks.models import Question
from workers.models import Worker

MOST_CATEGORIES = 12  # side by side; a worker's own page has all
FEWEST_TO_FLAG = 15


class Cell(NamedTuple):
    accuracy: float
    low: float
    high: float
    trials: float

    @property
    def heat(self) -> int:
        return min(5, max(0, int(self.accuracy * 10) - 4))


class Profile(NamedTuple):
    worker: Worker
    answers: int
    overall: Cell | None
    cells: dict[str, Cell]  # by category
    curve: list[list[float]]  # [answers so far, recent accuracy]
    confusion: list[list[Any]]  # [the result's category, the answer's, count]
    seconds: float | None
    flags: list[str]


def _cell(skill: Skill, category: str | None = None) -> Cell | None:
    trials = skill.counts(category)[1]
    return Cell(skill.accuracy(category), *skill.interval(category), trials) if trials else None


def profiles(question: Question, workers: Sequence[Worker]) -> list[Profile]:
    rows = {row.worker_id: row for row in question.skills.filter(worker__in=workers)}
    found = []
    for worker in workers:
        skill, history = (rows[worker.pk].skill, rows[worker.pk].history) if worker.pk in rows else (Skill(), {})
        cells = {category: cell for category in skill.trials if (cell := _cell(skill, category))}
        past = (history.get("curve", []), history.get("confusion", []), history.get("seconds"))
        found.append(Profile(worker, skill.answers, _cell(skill), cells, *past, _flags(question, skill, history)))
    return found


def _flags(question: Question, skill: Skill, history: dict[str, Any]) -> list[str]:
    """Signs of spam. They are for the operator to judge: none of them blocks anybody."""
    chance, seconds = 1 / max(2, len(question.labels)), history.get("seconds")
    many = skill.answers >= FEWEST_TO_FLAG
    hits, trials = skill.counts()
    signs = {
        "near guessing": trials >= 5 and hits / trials < chance + 0.15 * (1 - chance),
        "very fast": many and seconds is not None and seconds < question.pace / 4,
        "favours one label": many and history.get("excess", 0) > 0.4,
    }
    return [sign for sign, holds in signs.items() if holds]


def main_categories(question: Question, found: Sequence[Profile]) -> list[str]:
    trials: Counter[str] = Counter()
    for profile in found:
        trials.update({category: cell.trials for category, cell in profile.cells.items()})
    order = {id: position for position, id in enumerate(question.names)}
    common = [category for category, _ in trials.most_common(MOST_CATEGORIES)]
    return sorted(common, key=lambda category: (order.get(category, len(order)), category))
