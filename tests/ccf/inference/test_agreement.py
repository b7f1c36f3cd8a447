from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.metrics import binary_distance, masi_distance
from nltk.metrics.agreement import AnnotationTask

from ccf.inference import agreement as module
from ccf.inference.agreement import agreement
from ccf.inference.intervals import paired, ratio, unpaired
from ccf.kinds import KINDS

# Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011): four observers, twelve units, missing data.
OBSERVERS = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]


def measure(units, kind="choice"):
    rows = [(task, value) for task, unit in enumerate(units) for value in unit]
    return agreement(KINDS[kind], [task for task, _ in rows], [value for _, value in rows])


def values(units, kind="choice"):
    return {name: figure["value"] for name, figure in measure(units, kind)["figures"].items()}


def test_alpha_matches_the_published_example():
    found = measure([[value for value in unit if value != "."] for unit in zip(*OBSERVERS, strict=True)])
    assert found["figures"]["alpha"]["value"] == pytest.approx(0.743, abs=0.0005)
    assert (found["tasks"], found["answers"]) == (11, 40)
    assert "tentative" in found["meaning"] and "more tasks could change this" in found["meaning"]


label_sets = st.sets(st.sampled_from("abcd"), min_size=1).map(sorted)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.lists(label_sets, min_size=1, max_size=4), max_size=8))
def test_alpha_matches_nltk(units):
    units = [*units, [["a"], ["a", "b"]], [["c"], ["c"]]]
    rows = [(worker, task, frozenset(value)) for task, unit in enumerate(units) for worker, value in enumerate(unit)]
    figures = measure(units, "multi")["figures"]
    for name, distance in [("alpha", binary_distance), ("alpha_masi", masi_distance)]:
        assert figures[name]["value"] == pytest.approx(AnnotationTask(rows, distance).alpha())
    assert all(figure["low"] <= figure["value"] <= figure["high"] <= 1 for figure in figures.values())


def test_spans_match_only_with_the_same_bounds_and_label():
    one, other = [[0, 2, "person"], [5, 8, "place"]], [[0, 2, "person"], [5, 9, "place"], [10, 12, "time"]]
    units = [[one, other], [[], []]] * 5
    assert values(units, "spans").items() >= {"f1": 0.4, "identical": 0.5, "overlapping": 1.0}.items()
    assert "another marks 40%" in measure(units, "spans")["meaning"]


def test_nothing_here_agrees_with_itself_and_with_nothing_else():
    assert values([[[], []], [["a"], ["a"]]], "multi")["alpha_masi"] == 1
    found = values([[[], ["a"]], [[], []], [["a"], ["a"]]], "multi")
    assert found["alpha_masi"] == pytest.approx(found["alpha"])


@pytest.mark.parametrize(
    ("units", "words"),
    [([], "No task"), ([["a"], ["b"]], "No task"), ([["a", "a"]] * 20, "the same"), ([["a", "b"]], "Too few")],
)
def test_it_says_when_it_cannot_tell(units, words):
    assert words in measure(units)["meaning"]


def test_perfect_agreement_on_few_tasks_is_not_certainty():
    few, many = (measure([["a", "a"], ["b", "b"]] * count)["figures"]["alpha"] for count in (5, 500))
    assert few["low"] < 0.667 < 0.98 < many["low"] < many["value"] == 1


def test_the_interval_holds_the_true_alpha_19_times_in_20():
    """A worker knows the label with chance 0.8 and otherwise draws one, so alpha is 0.8 squared."""
    rng, held = Random(0), 0
    for _ in range(300):
        truths = rng.choices("aaabc", k=60)
        units = [
            [truth if rng.random() < 0.8 else rng.choice("aaabc") for _ in range(rng.randint(2, 4))] for truth in truths
        ]
        alpha = measure(units)["figures"]["alpha"]
        held += alpha["low"] <= 0.64 <= alpha["high"]
    assert 0.92 <= held / 300 <= 0.98


def test_a_sample_of_many_different_sets_gives_nearly_the_same_alpha(monkeypatch):
    rng = Random(0)
    units = [[sorted({base, *rng.sample("abcdefghijkl", 2)}) for _ in range(3)] for base in rng.choices("abc", k=300)]
    exact = values(units, "multi")["alpha_masi"]
    monkeypatch.setattr(module, "MOST_COMPARED", 60)
    assert values(units, "multi")["alpha_masi"] == pytest.approx(exact, abs=0.005)


def test_answers_that_stand_or_fall_together_count_as_one():
    alone, together = ratio([1] * 15 + [0] * 5, [1] * 20), ratio([9] * 15 + [0] * 5, [9] * 20)
    assert together == pytest.approx(alone)


def test_a_few_ties_do_not_prove_equality():
    assert paired([0] * 20)["low"] < -0.05 < paired([0] * 200)["low"]
    assert paired([1]) is None and unpaired([1, 2], [3]) is None
