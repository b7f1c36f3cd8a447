from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccf.estimates import MOST_SCORES, Estimate
from ccf.inference import Record
from ccf.kinds import KINDS
from ccf.routing.weighing import WEIGHERS

LABELS = ["a", "b", "c"]
VALUES = {
    "choice": ("a", "b"),
    "multi": (["a"], ["b", "c"]),
    "spans": ([[0, 2, "a"]], [[1, 3, "b"]]),
}


def weigher(kind="choice", labels=LABELS, **fitted):
    return WEIGHERS[KINDS[kind].weigher](KINDS[kind], labels, fitted)


@pytest.mark.parametrize("kind", VALUES)
def test_one_expert_outweighs_two_guessers(kind):
    one, other = VALUES[kind]
    assert weigher(kind).weigh_task(None, [(other, 0.35), (one, 0.97), (other, 0.35)]).value == one


@pytest.mark.parametrize("kind", VALUES)
def test_a_prior_breaks_a_tie(kind):
    one, other = VALUES[kind]
    for value in one, other:
        assert weigher(kind, trust=0.9).weigh_task(Estimate(value, 0.8), [(one, 0.7), (other, 0.7)]).value == value


@pytest.mark.parametrize("kind", VALUES)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(answers=st.lists(st.tuples(st.integers(0, 1), st.floats(0, 1)), min_size=1, max_size=9))
def test_any_answers_give_a_valid_estimate(kind, answers):
    estimate = weigher(kind).weigh_task(None, [(VALUES[kind][which], accuracy) for which, accuracy in answers])
    assert KINDS[kind].parse(estimate.value, labels=LABELS) == estimate.value
    assert 0 <= estimate.confidence <= 1


def test_hundreds_of_labels_keep_estimates_and_the_fit_small():
    labels = [f"label {number}" for number in range(500)]
    record = Record([str(row // 2) for row in range(400)], ["ann", "bob"] * 200, sorted(labels[:200] * 2), labels)
    inference, fitted = weigher(labels=labels).weigh_all(record)
    assert inference.estimates.values == sorted(labels[:200])
    estimate = weigher(labels=labels, **fitted).weigh_task(None, [("label 499", 0.9)])
    assert estimate.value == "label 499"
    assert max(len(estimate.scores), len(fitted["shares"])) <= MOST_SCORES


def test_workers_who_always_give_one_label_do_not_vouch_for_each_other():
    rng, rows = Random(0), []
    truth = {str(task): rng.choice(LABELS) for task in range(400)}
    for task, label in truth.items():
        for worker in rng.sample(["lazy 1", "lazy 2", "lazy 3", "good 1", "good 2", "good 3"], 3):
            rows.append((task, worker, "a" if "lazy" in worker else label))
    inference, _ = weigher().weigh_all(Record(*zip(*rows, strict=True), LABELS))
    assert np.mean([value == truth[task] for task, value in zip(truth, inference.estimates.values, strict=True)]) > 0.9


@pytest.mark.parametrize(("useful", "least", "most"), [(True, 1, 4), (False, 0, 0.3)])
def test_a_model_is_trusted_as_far_as_the_answers_bear_it_out(useful, least, most):
    rng = Random(0)
    truth = {str(task): rng.choice(LABELS) for task in range(200)}
    priors = {task: Estimate(label if useful else rng.choice(LABELS), 0.8) for task, label in truth.items()}
    record = Record([*truth, *truth], ["ann"] * 200 + ["bob"] * 200, [*truth.values()] * 2, LABELS, priors=priors)
    assert least <= weigher().weigh_all(record)[1]["trust"] <= most


def test_a_lone_answer_earns_no_credit_unless_its_task_is_gold():
    inference, _ = weigher().weigh_all(Record(["1", "2"], ["ann", "ann"], ["a", "b"], LABELS, gold={"2": "c"}))
    assert np.isnan(inference.credit[0])
    assert (inference.credit[1], inference.estimates.values) == (0, ["a", "c"])
