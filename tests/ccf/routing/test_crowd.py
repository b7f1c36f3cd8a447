from collections import Counter
from statistics import fmean

import pytest

from ccf.kinds import QUESTION_KINDS


def answers(world, worker, items=None):
    return {
        item: world.crowd.answer(worker, world.documents[item].text, world.truth[item]) for item in items or world.items
    }


@pytest.mark.parametrize("kind", QUESTION_KINDS)
def test_workers_are_mostly_right_and_spammers_are_the_worst(simulation, kind):
    world = simulation(kind, items=150)
    accuracy = {
        worker: fmean(value == world.truth[item] for item, value in answers(world, worker).items())
        for worker in world.crowd.names
    }
    assert {min(accuracy, key=accuracy.get)} == world.crowd.spammers
    assert 0.6 < fmean(accuracy.values()) < 0.85


def test_an_answer_does_not_depend_on_what_was_asked_before(simulation):
    world = simulation()
    assert answers(world, "simulated-01") == answers(simulation(), "simulated-01", world.items[::-1])


def test_workers_share_their_mistakes(simulation):
    world = simulation(items=100, workers=30)
    wrong = Counter(
        (item, value)
        for worker in set(world.crowd.names) - world.crowd.spammers
        for item, value in answers(world, worker).items()
        if value != world.truth[item]
    )
    per_item = Counter(item for item, _ in wrong.elements())
    alike, pairs = (sum(count * (count - 1) for count in counts.values()) for counts in (wrong, per_item))
    assert alike / pairs > 0.54  # a half, were they independent
