from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccf.estimates import Document, Estimates
from ccf.learners.selection import SELECTIONS, pick_batch, varied_sample

DISTINCT = ["Where is my card?", "The fee was too high", "白日依山盡", "Close this account", "Kuinka maksan laskun"]


def doubts(name, estimates):
    return SELECTIONS[name](estimates, np.random.default_rng(0))


def unrelated(count):
    rng = Random(0)
    return [Document(" ".join(f"w{rng.getrandbits(30):x}" for _ in range(8))) for _ in range(count)]


@pytest.mark.parametrize(("name", "first"), [("margin", 0), ("least-confidence", 1), ("entropy", 2)])
def test_each_selection_has_its_own_idea_of_doubt(name, first):
    chances = np.array([[0.5, 0.5, 0, 0], [0.4, 0.3, 0.3, 0], [0.46, 0.18, 0.18, 0.18], [0.97, 0.01, 0.01, 0.01]])
    doubt = doubts(name, Estimates.of_choices(list("abcd"), chances))
    assert (doubt.argmax(), doubt.argmin()) == (first, 3)


@pytest.mark.parametrize("name", ["margin", "entropy"])
def test_two_sure_labels_of_a_set_are_no_cause_for_doubt(name):
    chances = np.array([[0.99, 0.99], [0.99, 0.5]])
    assert doubts(name, Estimates([["a", "b"], ["a"]], np.array([0.98, 0.5]), "aa", "ab", chances)).argmax() == 1


@pytest.mark.parametrize(
    "copy",
    [
        "Order {number} has shipped",
        "RT @user{number} huge storm is coming to the coast tonight",
        "床前明月光，疑是地上霜。舉頭望明月，低頭思故{character}。",
        "The same long notice, again and again. " * 200 + "{character}",
    ],
    ids=["number", "name", "character", "long"],
)
def test_near_copies_do_not_fill_a_batch(copy):
    texts = [copy.format(number=number, character=chr(0x5400 + number)) for number in range(50)] + DISTINCT
    documents = list(map(Document, texts))
    assert pick_batch(documents, np.linspace(1, 0, 55), ["a"] * 55, 5) == [0, 50, 51, 52, 53]
    assert sum(row < 50 for row in varied_sample(documents, 5)) == 1


def test_a_copy_is_found_far_down_a_large_batch():
    documents = unrelated(700)
    documents[600] = documents[3]
    assert pick_batch(documents, np.linspace(1, 0, 700), [""] * 700, 699) == [*range(600), *range(601, 700)]


def test_rare_labels_are_sought_out_but_no_label_is_not_rare():
    categories = ["common"] * 40 + [""] * 20 + ["rare"] * 5
    arguments = unrelated(65), np.linspace(1, 0.6, 65), categories, 10
    assert pick_batch(*arguments) == list(range(10))
    batch = pick_batch(*arguments, seen={"common": 200, "rare": 1})
    assert Counter(categories[row] for row in batch) == {"rare": 5, "common": 5}


def test_a_varied_sample_follows_its_seed():
    documents = unrelated(100)
    assert varied_sample(documents, 10, seed=1) == varied_sample(documents, 10, seed=1) != varied_sample(documents, 10)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.text("ab 月", max_size=6), st.floats(0, 1), st.sampled_from(["", "x"]))), st.integers(0, 9)
)
def test_a_batch_is_always_full_and_never_repeats(rows, count):
    documents, doubt = [Document(row[0]) for row in rows], np.array([row[1] for row in rows])
    for batch in (pick_batch(documents, doubt, [row[2] for row in rows], count, {}), varied_sample(documents, count)):
        assert len(batch) == len(set(batch) & set(range(len(rows)))) == min(count, len(rows))
