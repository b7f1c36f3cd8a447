import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from ccf.learners.certification import ERROR, Certificate, audit_size, certify, interval, look_error

POPULATION = np.random.default_rng(0).beta(6, 0.5, 20_000)


def audit(chances, size, seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(len(POPULATION), size=size)
    return POPULATION[rows], rng.random(size) < chances[rows]


@pytest.mark.parametrize(
    "chances",
    [POPULATION, POPULATION**3, np.full(len(POPULATION), 0.949), np.where(POPULATION > 0.99, 0.92, 0.975)],
    ids=["calibrated", "overconfident", "just short everywhere", "worst where surest"],
)
def test_the_promise_holds_over_several_looks_whatever_the_model(chances, monkeypatch):
    monkeypatch.setattr("ccf.learners.certification._more", lambda *_: None)  # most of the time, and no part of it
    broken = 0
    for trial in range(300):
        found = {certify(*audit(chances, 500, [trial, look]), 0.95, look).threshold for look in range(1, 5)} - {None}
        broken += any(chances[threshold <= POPULATION].mean() < 0.95 for threshold in found)
    assert broken <= ERROR * 300


def test_a_calibrated_model_has_most_of_the_oracles_share_accepted():
    oracle = np.mean(np.sort(POPULATION)[::-1].cumsum() / np.arange(1, 20_001) >= 0.95)
    found = [certify(*audit(POPULATION, audit_size(0.95), seed), 0.95).threshold for seed in range(30)]
    assert np.mean([np.mean((threshold or 2) <= POPULATION) for threshold in found]) > 0.7 * oracle


def test_a_model_that_is_always_right_has_everything_accepted_however_modest():
    certificate = certify(np.full(500, 0.3), np.ones(500), 0.95)
    assert certificate._replace(lower_bound=1) == Certificate(0, 500, 500, 500, 1, more=0)


def test_a_small_sample_says_how_many_more_labels_might_do():
    confidence, right = np.full(50, 0.99), np.arange(50) > 0
    certificate = certify(confidence, right, 0.95)
    assert (certificate.threshold, certificate.above, certificate.right) == (None, 50, 49)
    times = -(-(50 + certificate.more) // 50)
    assert certify(confidence.repeat(times), right.repeat(times), 0.95, look=2).threshold is not None
    assert certify(confidence.repeat(times - 2), right.repeat(times - 2), 0.95, look=2).threshold is None


def test_more_labels_are_not_advised_for_a_model_that_falls_short():
    assert certify(np.full(500, 0.99), np.arange(500) % 10 > 0, 0.95).more is None


def test_all_looks_together_spend_the_allowed_error():
    assert ERROR - 1e-5 < sum(map(look_error, range(1, 10_000))) < ERROR


@pytest.mark.parametrize(("right", "total"), [(0, 10), (10, 10), (95, 100), (1, 1)])
def test_the_interval_is_the_exact_one(right, total):
    assert interval(right, total) == pytest.approx(tuple(binomtest(right, total).proportion_ci()))


def test_no_labels_say_nothing():
    assert interval(0, 0) == (0, 1)
    assert certify([], [], 0.9) == Certificate(None, 0, 0, 0, 0, more=audit_size(0.9))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 1), st.booleans())), st.floats(0.01, 0.9999), st.integers(1, 50))
def test_a_certificate_agrees_with_its_sample(rows, precision, look):
    rows = rows * 20
    certificate = certify([row[0] for row in rows], [row[1] for row in rows], precision, look)
    assert Certificate(**json.loads(json.dumps(certificate._asdict(), allow_nan=False))) == certificate
    assert (certificate.threshold is not None) == (certificate.lower_bound >= precision)
    if certificate.threshold is not None:
        verdicts = [right for confidence, right in rows if confidence >= certificate.threshold]
        assert (certificate.above, certificate.right) == (len(verdicts), sum(verdicts))
        assert certificate.lower_bound <= sum(verdicts) / len(verdicts)
