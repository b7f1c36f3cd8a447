from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccf.estimates import Document
from ccf.learners import chunks, svms
from ccf.learners.base import Options, make_learner
from ccf.learners.training import train

TOPICS = {
    "food": ["bread", "soup", "cheese", "butter", "onion", "garlic", "salad", "rice"],
    "law": ["court", "judge", "appeal", "verdict", "lawyer", "trial", "statute", "witness"],
    "sea": ["ship", "wave", "harbour", "sailor", "anchor", "tide", "mast", "storm"],
}
LABELS = list(TOPICS)
FILLERS = ["the", "a", "of", "was", "there", "very", "old", "new", "we", "saw"]
both = pytest.mark.parametrize("model", ["linear", "knn"])


def about(topics, rng):
    words = [word for topic in topics for word in rng.sample(TOPICS[topic], 4)] + rng.sample(FILLERS, 3)
    return Document(" ".join(rng.sample(words, len(words))))


def sample(count, seed=0):
    rng = Random(seed)
    values = rng.choices(LABELS, k=count)
    return [about([value], rng) for value in values], values


def fit(model, documents, values, *, kind="choice", labels=LABELS, weights=None, corpus=(), **options):
    learner = make_learner(model, kind, labels, Options(**options))
    learner.read([*documents, *corpus])
    learner.fit(learner.encode(documents), values, np.ones(len(values)) if weights is None else np.array(weights))
    return learner


def predicted(learner, documents):
    return learner.predict(learner.encode([Document(one) if isinstance(one, str) else one for one in documents]))


@both
def test_confidence_matches_how_often_noisy_labels_are_right(model):
    documents, truth = sample(1200)
    rng = Random(1)
    noisy = [rng.choice(LABELS) if rng.random() < 0.3 else value for value in truth]
    estimates = predicted(fit(model, documents[:600], noisy[:600]), documents[600:])
    assert np.mean(np.array(estimates.values) == truth[600:]) > 0.85
    assert estimates.confidence.mean() == pytest.approx(np.mean(np.array(estimates.values) == noisy[600:]), abs=0.06)
    np.testing.assert_allclose(estimates.probabilities.sum(axis=1), 1, atol=1e-5)


@both
def test_priors_do_not_know_their_own_labels(model):
    documents, values = sample(300)
    Random(1).shuffle(values)
    learner = fit(model, documents, values)
    priors = train(learner, learner.encode(documents), values, np.ones(300))
    assert np.mean([prior.value == value for prior, value in zip(priors, values, strict=True)]) < 0.45
    assert np.mean([prior.confidence for prior in priors]) < 0.45


@both
def test_a_label_with_no_example_keeps_a_chance(model):
    estimate = predicted(fit(model, sample(8)[0], ["law"] * 8), ["bread and soup"])[0]
    assert estimate.value == "law"
    assert min(estimate.scores.values()) > 0.02


@both
def test_the_heavier_examples_win(model):
    documents, values = sample(60)
    disputed = [Document("an anchor of cheese")] * 10
    for winner, loser in (("food", "sea"), ("sea", "food")):
        weights = [1] * 65 + [0.02] * 5
        learner = fit(model, documents + disputed, values + [winner] * 5 + [loser] * 5, weights=weights)
        assert predicted(learner, disputed[:1]).values == [winner]


@both
def test_unlabelled_text_teaches_words_that_no_example_has(model):
    examples = [Document(f"{word} {TOPICS[label][0]}") for label in LABELS for word in TOPICS[label][1:4]]
    learner = fit(model, examples, [label for label in LABELS for _ in range(3)], corpus=sample(2000)[0])
    assert predicted(learner, [" ".join(TOPICS[label][5:]) for label in LABELS]).values == LABELS


@both
def test_label_sets_are_learnt_and_limited(model):
    rng = Random(0)
    values = [sorted(rng.sample(LABELS, rng.randint(1, 2))) for _ in range(500)]
    documents = [about(value, rng) for value in values]
    estimates = predicted(fit(model, documents[:400], values[:400], kind="multi"), documents[400:])
    assert np.mean([found == value for found, value in zip(estimates.values, values[400:], strict=True)]) > 0.85
    limited = fit(model, documents, values, kind="multi", max_labels=1)
    assert {len(value) for value in predicted(limited, documents).values} == {1}


def test_no_label_is_an_answer_where_examples_have_none():
    documents, topics = sample(90)
    learner = fit("linear", documents, [[] if topic == "sea" else [topic] for topic in topics], kind="multi")
    sea, law = predicted(learner, ["the ship saw a wave tide storm", "the judge saw a trial verdict appeal"])
    assert (sea.value, sea.category, law.value, law.category) == ([], "", ["law"], "law")


@pytest.mark.parametrize(
    ("examples", "unseen"),
    [
        (["送別故人", "長亭送客", "邊塞戰馬", "將軍出戰"], ["长亭别", "战马将军"]),
        (["talossa", "taloissa", "järvellä", "järvelle"], ["talosta", "järveltä"]),
    ],
)
def test_linear_needs_no_language_setting(examples, unseen):
    learner = fit("linear", list(map(Document, examples * 2)), ["a", "a", "b", "b"] * 2, labels=["a", "b"])
    assert predicted(learner, unseen).values == ["a", "b"]


def test_a_title_is_a_field_of_its_own():
    documents = [Document("rain", "sun"), Document("sun", "rain")]
    assert predicted(fit("linear", documents * 4, ["a", "b"] * 4, labels=["a", "b"]), documents).values == ["a", "b"]


def test_words_that_arrive_after_reading_can_be_learnt():
    learner = make_learner("linear", "choice", LABELS)
    learner.read([Document("a first item")])
    documents, values = sample(60)
    learner.fit(learner.encode(documents[:40]), values[:40], np.ones(40))
    assert predicted(learner, documents[40:]).values == values[40:]


def test_a_projects_reference_pattern_joins_spellings():
    documents = [Document(f"see X-{number}-{part}") for number in (11, 22) for part in range(4)]
    pattern = r"X-?(?P<law>\d\d)"
    learner = fit("linear", documents, ["a"] * 4 + ["b"] * 4, labels=["a", "b"], references=[pattern])
    assert predicted(learner, ["see X11z", "see X22z"]).values == ["a", "b"]


def test_augmented_copies_stay_in_their_examples_fold():
    rng = Random(0)
    documents = [Document(" ".join(f"w{rng.getrandbits(30):x}" for _ in range(10))) for _ in range(45)]
    learner = fit("linear", documents, LABELS * 15, augment=True)
    assert predicted(learner, documents).values == LABELS * 15
    assert np.mean(np.array(learner.out_of_fold.values) == LABELS * 15) < 0.6


def test_features_do_not_depend_on_chunks_and_a_capped_model_keeps_the_common_ones(monkeypatch):
    documents, values = sample(90)
    monkeypatch.setattr(svms, "MOST_COEFFICIENTS", 900)
    learner = fit("linear", documents, values)
    whole = learner.encode(documents)
    monkeypatch.setattr(chunks, "CHUNK", 200)
    assert abs(learner.encode(documents) - whole).max() < 1e-6
    assert len(learner.state()["columns"]) == 300
    assert learner.predict(whole).values == values


@both
@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.text(), st.sets(st.sampled_from(LABELS)), st.floats(0, 1)), min_size=1, max_size=9))
def test_any_examples_give_valid_estimates(model, rows):
    texts, sets, weights = zip(*rows, strict=True)
    documents = list(map(Document, texts))
    for kind, values in (("multi", list(map(sorted, sets))), ("choice", [min(one, default="sea") for one in sets])):
        estimates = predicted(fit(model, documents, values, kind=kind, weights=weights), [*texts, "new"])
        assert ((estimates.confidence > 0) & (estimates.confidence < 1)).all()
        assert (estimates.probabilities > 0).all()
