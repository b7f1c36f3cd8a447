"""How the adaptive policy spreads a budget over time."""

from math import ceil

import numpy as np

from ccf.estimates import Floats
from ccf.routing.base import MOST_OPEN, Situation

USUAL_ANSWERS = 2.5  # to an item, where no budget says
MOST_ANSWERS = 7  # to a task

ROUNDS = 12
# In answers.
SMALLEST_ROUND = 40
FIRST_ROUND = 200

# Every item should have an answer when this share of the budget is spent.
COVERED_AT = 0.85
# The share of second answers that keeps step with the first ones. The rest go early, while skills are unknown.
IN_STEP = 0.8


def expected_cost(situation: Situation) -> float:
    if situation.budget is None:
        return USUAL_ANSWERS * situation.items
    return min(situation.budget, MOST_ANSWERS * situation.items)


def round_size(situation: Situation) -> int:
    """A model learns fastest at first, so rounds start small and grow with what is spent."""
    share = min(ceil(expected_cost(situation) / ROUNDS), max(FIRST_ROUND, situation.spent), MOST_OPEN)
    return max(SMALLEST_ROUND, share)


def urgent_doubt(situation: Situation, answers: int, doubts: Floats) -> float:
    """The doubt above which an answered task goes before the unanswered ones, given that of each answered task.

    By doubt alone every item would get one answer before any got two, and lone answers say nothing of their workers.
    """
    spendable = COVERED_AT * expected_cost(situation)
    per_item = 1 + IN_STEP * (spendable / max(1, situation.items) - 1)
    spare = spendable - answers - per_item * (situation.items - len(doubts))
    count = int(spare / 2)  # the other half is for doubts that arise before the next refit
    return float(np.sort(doubts)[-min(count, len(doubts))]) if count > 0 and len(doubts) else 1.0
