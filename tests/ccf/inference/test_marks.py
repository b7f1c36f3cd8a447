"""The defaults for label sets and spans, on simulated crowds."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

from ccf.estimates import Document, Estimate
from ccf.inference import Record, aggregate
from ccf.kinds import KINDS

# Every mark that a value of the kind can have.
MARKS = {"multi": list("abcdefghijkl"), "spans": [[start, start + 3, "name"] for start in range(0, 120, 4)]}

both_kinds = pytest.mark.parametrize("kind", MARKS)


def attempt(kind, right, recall, rng):
    slips = rng.sample(MARKS[kind], 2) if rng.random() > recall else []
    return KINDS[kind].parse([mark for mark in right if rng.random() < recall] + slips)


def simulate(kind, recalls, overlap):
    rng = Random(0)
    truth = {str(task): sorted(rng.sample(MARKS[kind], rng.randint(0, 4))) for task in range(400)}
    rows = [
        (task, str(worker), attempt(kind, right, recalls[worker], rng))
        for task, right in truth.items()
        for worker in rng.sample(range(len(recalls)), overlap)
    ]
    return Record(*map(list, zip(*rows, strict=True))), truth


def f1(kind, record, truth, method=None):
    inference = aggregate(record, kind=kind, method=method)
    return np.mean(list(map(KINDS[kind].agreement, inference.estimates.values, map(truth.get, inference.tasks))))


def with_model(kind, record, truth, recall):
    rng = Random(1)
    return replace(record, priors={task: Estimate(attempt(kind, truth[task], recall, rng), 0.9) for task in truth})


@both_kinds
def test_it_keeps_what_careful_workers_found_and_hasty_ones_missed(kind):
    record, truth = simulate(kind, [0.95] * 4 + [0.3] * 6, overlap=5)
    assert f1(kind, record, truth) > f1(kind, record, truth, "majority") + 0.1


@both_kinds
def test_a_good_model_improves_lone_answers_and_scores_them(kind):
    record, truth = simulate(kind, [0.95] * 5 + [0.4] * 5, overlap=1)
    helped = with_model(kind, record, truth, 0.9)
    assert f1(kind, helped, truth) > f1(kind, record, truth) + 0.08
    assert not np.isnan(aggregate(helped, kind=kind).credit).any()


@both_kinds
def test_a_useless_model_does_no_harm_and_scores_nobody(kind):
    record, truth = simulate(kind, [0.8] * 10, overlap=1)
    misled = with_model(kind, record, truth, 0.05)
    assert f1(kind, misled, truth) > f1(kind, record, truth) - 0.01
    assert np.isnan(aggregate(misled, kind=kind).credit).all()


@both_kinds
def test_with_gold_confidence_is_the_chance_that_the_whole_value_is_right(kind):
    record, truth = simulate(kind, [0.9] * 5 + [0.6] * 5, overlap=2)
    inference = aggregate(replace(record, gold=dict(list(truth.items())[:150])), kind=kind)
    right = [value == truth[task] for task, value in zip(inference.tasks, inference.estimates.values, strict=True)]
    assert inference.calibration.tasks == 150
    assert inference.estimates.confidence[150:].mean() == pytest.approx(np.mean(right[150:]), abs=0.08)


@both_kinds
def test_nothing_here_is_surer_the_more_workers_say_it(kind):
    mark = MARKS[kind][:1]
    record = Record(["full", "full", "one", "two", "two"], list("uvuuv"), [mark, mark, [], [], []])
    estimates = aggregate(record, kind=kind).estimates
    assert estimates.values == [mark, [], []]
    assert estimates.confidence[1] < estimates.confidence[2] < 1


def test_of_two_overlapping_spans_the_likelier_stays():
    values = [[[0, 5, "name"]]] * 3 + [[[3, 9, "name"]]] * 2
    assert aggregate(Record(["t"] * 5, list("uvwxy"), values), kind="spans").estimates.values == [[[0, 5, "name"]]]


def test_spans_that_differ_only_in_the_spaces_beside_them_agree():
    values = [[[3, 8, "name"]], [[4, 9, "name"]], [[4, 8, "name"]]]
    inference = aggregate(
        Record(["t"] * 3, list("uvw"), values, documents={"t": Document("see Anna go")}), kind="spans"
    )
    assert inference.estimates.values == [[[4, 8, "name"]]]
    assert inference.credit.tolist() == [1, 1, 1]


def test_the_wording_of_spans_elsewhere_settles_a_tie():
    anna, go = [[4, 8, "name"]], [[9, 11, "name"]]
    rows = [("tie", "x", anna), ("tie", "y", go)]
    for task in map(str, range(30)):
        rows += [(task, "u", anna), (task, "v", anna), (task, "w", anna + go)]
    record = Record(*map(list, zip(*rows, strict=True)))
    record.documents = dict.fromkeys(record.tasks, Document("see Anna go"))
    assert aggregate(record, kind="spans").estimates.values[0] == anna
