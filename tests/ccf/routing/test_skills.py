import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ccf.estimates import Estimates
from ccf.inference import Inference, Record
from ccf.routing.skills import Skill, measure_skills


def measured(credits, confidence=1.0):
    """The skill of one worker whose answers earned these credits."""
    tasks, values = list(map(str, range(len(credits)))), ["a"] * len(credits)
    inference = Inference(tasks, Estimates(values, np.full(len(tasks), confidence), values), np.array(credits, float))
    return measure_skills(Record(tasks, ["ann"] * len(tasks), values), inference)["ann"]


def test_a_category_counts_only_as_far_as_its_answers_go():
    few, many = (Skill({"a": 90, "b": 0}, {"a": 100, "b": trials}) for trials in (2, 100))
    assert few.accuracy("b") > 0.7
    assert many.accuracy("b") < 0.1
    assert few.accuracy("unmet") == few.accuracy()


def test_recent_answers_count_more():
    assert measured([0] * 200 + [1] * 200).accuracy() > 0.65
    assert measured([1] * 200 + [0] * 200).accuracy() < 0.35


def test_unsure_results_teach_less_than_sure_ones():
    sure, unsure = measured([1, 1, 1, 0] * 10), measured([0.75] * 40, confidence=0.75)
    assert sure.spread() < unsure.spread()


def test_an_answer_that_nothing_checks_is_counted_but_not_scored():
    skill = measured([np.nan] * 5)
    assert (skill.answers, skill.counts()) == (5, (0, 0))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.floats(0, 1))
def test_the_interval_holds_the_accuracy(credits, confidence):
    skill = measured(credits, confidence)
    for category in None, "a", "unmet":
        low, high = skill.interval(category)
        assert 0 <= low < skill.accuracy(category) < high <= 1
