"""The contract that every method of every kind keeps."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from ccf.errors import InputError
from ccf.estimates import Document, Estimate
from ccf.inference import Record, aggregate
from ccf.kinds import KINDS

VALUES = {
    "choice": ["a", "b", "c"],
    "multi": [["a"], ["a", "b"], ["c"], []],
    "spans": [[[0, 3, "a"]], [[0, 3, "a"], [4, 7, "b"]], [[2, 6, "c"]], []],
}
TASKS = [f"t{number}" for number in range(14)]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
every_method = pytest.mark.parametrize(
    ("kind", "method"), [(kind, method) for kind in VALUES for method in KINDS[kind].methods]
)
quick = settings(max_examples=25, derandomize=True, deadline=None, database=None, phases=[Phase.generate])


def record_of(answers, **known):
    return Record(*([answer[column] for answer in answers] for column in range(3)), **known)


@st.composite
def records(draw, kind):
    task, value = st.sampled_from(TASKS), st.sampled_from(VALUES[kind][: draw(st.integers(1, 4))])
    answers = draw(st.lists(st.tuples(task, st.sampled_from("uvw"), value), max_size=30))
    if draw(st.booleans()):  # enough gold to calibrate on
        answers += [(name, "x", draw(value)) for name in TASKS]
        gold = {name: draw(value) for name in TASKS[: draw(st.integers(10, len(TASKS)))]}
    else:
        gold = draw(st.dictionaries(task, value, max_size=3))
    return record_of(
        answers,
        labels=draw(st.sampled_from([(), ("a", "b", "c")])),
        gold=gold,
        documents=draw(st.dictionaries(task, st.just(Document("one two three")))),
        priors=draw(st.dictionaries(task, st.builds(Estimate, value, st.floats(0, 1), st.just(""), st.none()))),
    )


@every_method
@quick
@given(data=st.data())
def test_any_record_gives_the_same_valid_results_every_time(kind, method, data):
    record = data.draw(records(kind))
    inference, again = (aggregate(record, kind=kind, method=method) for _ in range(2))

    assert list(inference.tasks) == list(dict.fromkeys(record.tasks))
    assert list(inference.estimates) == list(again.estimates)
    for task, estimate in zip(inference.tasks, inference.estimates, strict=True):
        assert Estimate(*json.loads(json.dumps(estimate, allow_nan=False))) == estimate
        assert KINDS[kind].parse(estimate.value) == estimate.value
        assert 0 <= estimate.confidence <= 1
        if task in record.gold:
            assert (estimate.value, estimate.confidence) == (record.gold[task], 1)
    assert len(inference.credit) == len(record.tasks)
    assert not ((inference.credit < 0) | (inference.credit > 1)).any()


@every_method
def test_no_answers_give_no_results(kind, method):
    inference = aggregate(Record([], [], []), kind=kind, method=method)
    assert (len(inference.tasks), len(inference.estimates), len(inference.credit)) == (0, 0, 0)


@every_method
def test_a_clear_majority_wins_and_earns_the_credit(kind, method):
    values = VALUES[kind]
    truth = [values[number % 3] for number in range(len(TASKS))]
    answers = [(task, worker, value) for task, value in zip(TASKS, truth, strict=True) for worker in "uvw"]
    answers += [(task, "odd", values[2]) for task in TASKS]

    inference = aggregate(record_of(answers), kind=kind, method=method)

    assert list(inference.estimates.values) == truth
    assert inference.credit[: -len(TASKS)].min() > 0.9
    assert inference.credit[-len(TASKS) :].mean() < 0.4


@every_method
def test_a_lone_answer_earns_credit_only_from_gold(kind, method):
    right, _, wrong = VALUES[kind][:3]
    record = record_of([("lone", "u", right), ("hit", "u", right), ("miss", "u", wrong)])
    inference = aggregate(replace(record, gold={"hit": right, "miss": right}), kind=kind, method=method)
    np.testing.assert_allclose(inference.credit, [np.nan, 1, 0], atol=1e-6)


@pytest.mark.parametrize("kind", VALUES)
@quick
@given(counts=st.lists(st.sampled_from([0, 1, 2, 10, 300]), min_size=4, max_size=4))
def test_the_default_keeps_what_one_person_alone_said_however_skewed(kind, counts):
    values = [value for value, count in zip(VALUES[kind], counts, strict=False) for _ in range(count)]
    record = record_of([(str(task), "me", value) for task, value in enumerate(values)])
    record.priors = dict.fromkeys(record.tasks, Estimate(VALUES[kind][0], 0.99))
    assert list(aggregate(record, kind=kind).estimates.values) == values


def test_an_unknown_method_is_refused_with_those_of_the_kind():
    with pytest.raises(InputError, match="unknown method 'one-coin'; expected auto, paper, majority"):
        aggregate(Record([], [], []), kind="spans", method="one-coin")
