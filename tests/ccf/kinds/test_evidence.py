import pytest

from ccf.estimates import Estimate
from ccf.inference import Record, aggregate
from ccf.kinds.evidence import evidence
from ccf.routing import POLICIES
from ccf.routing.skills import Skill

EARLY, LATE, OTHER = [[0, 9, "yes"]], [[20, 29, "yes"]], [[40, 49, "no"]]


def test_workers_who_accept_different_passages_for_a_label_agree():
    assert (evidence.agreement(EARLY, LATE), evidence.agreement(EARLY, OTHER), evidence.agreement(EARLY, [])) == (
        1,
        0,
        0,
    )


@pytest.mark.parametrize("method", list(evidence.methods))
def test_a_result_has_every_passage_accepted_for_its_labels_and_none_of_the_models(method):
    priors = {"1": Estimate([[60, 69, "yes"]], 0.9)}
    record = Record(
        ["1"] * 4 + ["2"] * 4, list("abcd") * 2, [EARLY, LATE, LATE, OTHER, [], [], [], EARLY], priors=priors
    )
    assert aggregate(record, kind="evidence", method=method).estimates.values == [EARLY + LATE, []]


@pytest.mark.parametrize("policy", list(POLICIES))
def test_a_verdict_carries_passages_that_workers_accepted(policy):
    answers = [(value, Skill()) for value in (OTHER, EARLY, LATE, LATE)]
    verdict = POLICIES[policy](evidence, ["yes", "no"]).judge(Estimate([[60, 69, "yes"]], 0.9), answers, "")
    assert verdict.estimate.value in (EARLY, EARLY + LATE)
