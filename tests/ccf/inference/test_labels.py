"""The default for single labels, on simulated crowds that each mislead a vote in their own way."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

from ccf.errors import InputError
from ccf.estimates import Estimate
from ccf.inference import Record, aggregate
from ccf.inference.calibration import calibration_error


def labels_of(count):
    return [f"label{number}" for number in range(count)]


def simulate(workers, labels, *, tasks=400, overlap=5, shares=None):
    """A worker is a function from a task's truth, its tempting wrong label and a source of chance to an answer."""
    rng = Random(0)
    truth = {str(task): rng.choices(labels, shares)[0] for task in range(tasks)}
    rows = []
    for task, right in truth.items():
        lure = rng.choice([label for label in labels if label != right])
        chosen = rng.sample(range(len(workers)), overlap)
        rows += [(task, str(worker), workers[worker](right, lure, rng)) for worker in chosen]
    return Record(*map(list, zip(*rows, strict=True)), labels), truth


def knowing(chance, labels):
    return lambda right, lure, rng: right if rng.random() < chance else rng.choice(labels)


def hits(inference, truth):
    return np.array([truth[task] for task in inference.tasks]) == inference.estimates.values


def accuracy(record, truth, method=None):
    return hits(aggregate(record, method=method), truth).mean()


def predictions(truth, labels, chance, stated):
    """A model that knows the label with one chance, and states another."""
    rng = Random(1)
    return {task: Estimate(knowing(chance, labels)(right, None, rng), stated) for task, right in truth.items()}


@pytest.mark.parametrize("size", [2, 4, 77])
def test_it_discounts_spammers_who_answer_at_random(size):
    labels = labels_of(size)
    record, truth = simulate([knowing(0.85, labels)] * 6 + [knowing(0, labels)] * 12, labels)
    assert accuracy(record, truth) > accuracy(record, truth, "majority") + 0.08


@pytest.mark.parametrize(("size", "crowds"), [(2, 1), (4, 1), (500, 10)])
def test_it_discounts_spammers_who_all_give_one_label(size, crowds):
    labels = labels_of(size)
    workers = [knowing(0.85, labels)] * 6 + [lambda *_: labels[0]] * 4
    record, truth = simulate(workers * crowds, labels, tasks=200 * crowds)
    assert accuracy(record, truth) > max(0.9, accuracy(record, truth, "majority") + 0.08)


def test_it_reads_a_worker_who_swaps_two_labels_backwards():
    labels = labels_of(3)
    swap = {labels[0]: labels[1], labels[1]: labels[0], labels[2]: labels[2]}
    record, truth = simulate(
        [knowing(0.6, labels)] * 3 + [lambda right, *_: swap[right]], labels, tasks=2000, overlap=4
    )
    assert accuracy(record, truth) > 0.9 > accuracy(record, truth, "one-coin")


def test_it_allows_for_skewed_labels():
    labels = labels_of(4)
    record, truth = simulate([knowing(0.55, labels)] * 10, labels, tasks=1000, overlap=3, shares=[80, 10, 5, 5])
    assert accuracy(record, truth) > accuracy(record, truth, "majority") + 0.03


def test_it_follows_a_few_experts_against_a_wrong_majority():
    labels = labels_of(5)

    def lured(right, lure, rng):
        return lure if rng.random() < 0.1 else knowing(0.03, labels)(right, lure, rng)

    record, truth = simulate([knowing(0.9, labels)] * 5 + [lured] * 40, labels, tasks=40, overlap=45)
    assert accuracy(record, truth) > 0.9 > 0.75 > accuracy(record, truth, "majority")


def test_gold_reveals_the_one_good_worker_among_colluders():
    labels = labels_of(3)
    record, truth = simulate([lambda right, *_: right] + [lambda _, lure, rng: lure] * 2, labels, tasks=100, overlap=3)
    assert accuracy(record, truth) < 0.1
    assert accuracy(replace(record, gold=dict(list(truth.items())[:60])), truth) > 0.95


@pytest.mark.parametrize("size", [2, 6])
class TestOneAnswerPerTask:
    @pytest.fixture
    def crowd(self, size):
        labels = labels_of(size)
        return simulate([knowing(0.9, labels)] * 5 + [knowing(0.1, labels)] * 5, labels, tasks=1500, overlap=1)

    @pytest.mark.parametrize("stated", [0.6, 0.999])
    def test_a_good_model_helps_whatever_confidence_it_states(self, crowd, stated):
        record, truth = crowd
        helped = replace(record, priors=predictions(truth, record.labels, 0.8, stated))
        assert accuracy(helped, truth) > accuracy(record, truth) + 0.12

    def test_a_useless_model_does_no_harm_and_scores_nobody(self, crowd):
        record, truth = crowd
        misled = replace(record, priors=predictions(truth, record.labels, 0, 0.999))
        assert accuracy(misled, truth) > accuracy(record, truth) - 0.01
        assert np.isnan(aggregate(misled).credit).all()

    def test_a_model_tells_good_workers_from_bad_on_the_tasks_that_it_saw(self, crowd):
        record, truth = crowd
        seen = dict(list(truth.items())[:1000])
        credit = aggregate(replace(record, priors=predictions(seen, record.labels, 0.8, 0.85))).credit
        is_good = np.array(record.workers).astype(int) < 5
        assert np.isnan(credit[1000:]).all()
        assert np.nanmean(credit[is_good]) > np.nanmean(credit[~is_good]) + 0.25


def test_probabilities_cover_labels_that_nobody_gave():
    estimates = aggregate(Record(["t"], ["w"], ["b"], ["a", "b", "c"])).estimates
    assert (estimates.labels, estimates.values) == (["a", "b", "c"], ["b"])
    assert estimates.probabilities.sum() == pytest.approx(1)
    assert 0.5 < estimates.confidence[0] < 0.9


def test_gold_corrects_the_confidence_of_workers_who_err_together():
    labels = labels_of(4)

    def lured(right, lure, rng):
        return lure if rng.random() < 0.35 else right

    record, truth = simulate([lured] * 20, labels, tasks=1500, overlap=3)
    plain, anchored = aggregate(record), aggregate(replace(record, gold=dict(list(truth.items())[:200])))

    before, after = (
        calibration_error(each.estimates.confidence[200:], hits(each, truth)[200:]) for each in (plain, anchored)
    )
    assert plain.calibration is None
    assert after < min(0.8 * before, 0.09)


def test_gold_is_rehearsed_with_as_few_answers_as_ordinary_tasks_get():
    labels = labels_of(4)
    record, truth = simulate([knowing(0.6, labels)] * 10, labels, tasks=200, overlap=10)
    gold = dict(list(truth.items())[:100])
    rows = [row for row, task in enumerate(record.tasks) if task in gold or row % 10 == 0]
    columns = ([column[row] for row in rows] for column in (record.tasks, record.workers, record.values))

    calibration = aggregate(Record(*columns, gold=gold)).calibration

    assert calibration.tasks == 100
    assert calibration.accuracy == pytest.approx(0.7, abs=0.08)  # that of one answer; ten would reach 0.99


def test_free_text_taken_for_labels_is_refused():
    names = labels_of(20_000)
    with pytest.raises(InputError, match="20,000 different labels"):
        aggregate(Record(names, ["w"] * len(names), names))
