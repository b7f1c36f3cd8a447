"""Runs a policy on recorded answers, which it sees only once it has bought them."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from ccf.estimates import Estimate, Value
from ccf.inference import Record
from ccf.routing.base import Policy
from ccf.routing.desk import Desk
from ccf.routing.pools import Pool


class Purchase(NamedTuple):
    task: str
    worker: str
    visit: int


class Replay(NamedTuple):
    results: dict[str, Estimate]  # of every task
    used: list[Purchase]


def replay(record: Record, policy: Policy, budget: int | None, seed: int) -> Replay:
    """Each recorded answer stands for one visit by its worker, who can take any task that they answered."""
    recorded: dict[str, dict[str, Value]] = defaultdict(dict)
    for task, worker, value in zip(record.tasks, record.workers, record.values, strict=True):
        recorded[worker][task] = value
    visitors, items = list(record.workers), [task for task in dict.fromkeys(record.tasks) if task not in record.gold]
    rng = Random(seed)
    rng.shuffle(visitors)
    rng.shuffle(items)
    desk = Desk(policy, Pool(items, record.documents), record.gold, budget)
    for worker, answers in recorded.items():
        desk.admit(worker, answers)
    used = []
    for visit, worker in enumerate(visitors):
        if desk.spent_all:
            break
        if (leased := desk.visit(worker)) is not None:
            used.append(Purchase(leased, worker, visit))
            desk.answer(worker, leased, recorded[worker][leased])
    results = desk.finish() | {task: Estimate(value, 1.0) for task, value in record.gold.items()}
    guess = _commonest([result.value for result in results.values()])
    return Replay({task: results.get(task, guess) for task in record.tasks}, used)


def _commonest(values: Sequence[Value]) -> Estimate:
    """The best guess for a task that got no answer."""
    if not values:
        return Estimate(None, 0.0)
    [(value, count)] = Counter(map(json.dumps, values)).most_common(1)
    return Estimate(json.loads(value), count / (len(values) + 1))
