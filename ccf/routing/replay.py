"""Runs a policy on recorded answers, which it sees only once it has bought them."""

from collections import defaultdict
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
    results: dict[str, Estimate]  # of gold, and of the tasks that got an answer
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
    return Replay(desk.finish() | {task: Estimate(value, 1.0) for task, value in record.gold.items()}, used)
