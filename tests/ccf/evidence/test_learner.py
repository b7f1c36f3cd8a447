import json

import numpy as np
import pytest

from ccf.definition import QuestionDefinition, validate
from ccf.errors import InputError
from ccf.estimates import Document
from ccf.kinds.evidence import labels_of
from ccf.learners.base import Options, make_learner
from ccf.learners.training import train

LABELS = ["court", "arbitration"]
QUESTION = {"kind": "evidence", "prompt": "Who settles a dispute between the parties?", "labels": LABELS}
KEYWORDS = {"court": ["court", "judges"], "arbitration": ["arbitrator"]}


def trained(documents, values, labels=LABELS, **settings):
    """The out-of-fold estimates of the first documents, whose values are given, and the estimates of the rest."""
    options = validate(QuestionDefinition, QUESTION | settings).options()
    learner = make_learner("evidence", "evidence", labels, Options(evidence=json.loads(json.dumps(options.evidence))))
    learner.read(documents)
    features = learner.encode(documents)
    priors = train(learner, features[: len(values)], values, np.ones(len(values)))
    return priors, list(learner.predict(features[len(values) :]))


def test_with_no_examples_the_functions_find_the_evidence_and_its_label(contracts):
    documents, values = contracts
    for estimate, value in zip(trained(documents, [], keywords=KEYWORDS)[1], values, strict=True):
        if value:
            first = estimate.candidates[0]
            assert first["start"] <= value[0][0] < value[0][1] <= first["end"]
            assert (first["value"], first["agreeing"]) == (value[0][2], 3)


@pytest.mark.parametrize("count", [0, 1, 2, 3, 7])
def test_any_number_of_examples_gives_each_a_prior_with_candidates_for_every_label(contracts, count):
    documents, values = contracts
    priors, estimates = trained(documents, values[:count])
    assert len(priors) == count
    for estimate in json.loads(json.dumps(priors + estimates, allow_nan=False)):
        candidates = estimate[-1]
        assert {one["value"] for one in candidates} == set(LABELS)
        assert sorted(candidates, key=lambda one: -one["score"]) == candidates
        assert len({one["start"] for one in candidates[:3]}) == 3


def test_validations_teach_the_passages_the_labels_and_not_mentioned(contracts):
    documents, values = contracts
    estimates = trained(documents, values[:18], prompt="Where is it heard?", keywords=["court"])[1]
    assert [estimate.value for estimate in estimates] == values[18:]
    assert min(estimate.confidence for estimate in estimates) > 0.7


def test_a_prior_does_not_come_from_its_own_document(contracts):
    documents, values = contracts
    wrong = [[*values[0][0][:2], "arbitration"]]
    assert labels_of(trained(documents, [wrong, *values[1:18]])[0][0].value) == ["court"]


def test_labels_may_be_ids_while_the_keywords_keep_their_places(contracts):
    estimates = trained(contracts[0], [], ["7", "3"], keywords=KEYWORDS)[1]
    assert [estimate.candidates[0]["value"] for estimate in estimates[:2]] == ["7", "3"]


def test_documents_validated_with_two_labels_teach_it_to_give_two(contracts):
    documents, values = contracts
    shift = len(documents[0].text) + 1
    both = Document(f"{documents[0].text}\n{documents[1].text}")
    value = [*values[0], *([start + shift, end + shift, label] for start, end, label in values[1])]
    estimates = trained([*[both] * 4, *documents[:12], both, *documents[12:15]], [value] * 4 + values[:12])[1]
    assert [labels_of(estimate.value) for estimate in estimates] == [sorted(LABELS), ["court"], ["arbitration"], []]


@pytest.mark.parametrize("functions", [["learnt"], ["patterns"], ["bm25"]])
def test_one_function_is_enough_even_if_it_proposes_nothing(contracts, functions):
    documents, values = contracts
    assert all(estimate.candidates for estimate in trained(documents, values[:4], functions=functions)[1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kind": "choice", "ask": ["Who?"]}, "ask does not apply to a choice question"),
        ({"keywords": {"jury": ["twelve"]}}, "keywords: unknown label 'jury'"),
        ({"keywords": "court"}, "keywords: expected a list"),
        ({"patterns": ["(court"]}, r"patterns: .* is not a regular expression"),
        ({"functions": ["os:system"]}, "unknown labelling function 'os:system'"),
        ({"functions": ["bm25", "bm25"]}, "twice"),
        ({"keywords": ["court"], "functions": ["bm25"], "patterns": ["x"]}, "patterns would go unused"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        validate(QuestionDefinition, QUESTION | settings)
