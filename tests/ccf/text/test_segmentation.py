from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from ccf.text.segmentation import Segmenter, Word, discover

WORDS = ["长安", "芙蓉", "鹦鹉洲", "徘徊"]
SINGLES = [chr(point) for point in range(0x5400, 0x5500)]


def lines(words, count=400):
    rng = Random(0)
    return [
        "".join([*rng.sample(SINGLES, 15), rng.choice(words), *rng.sample(SINGLES, 15), "。"]) for _ in range(count)
    ]


def word(text, strength):
    return Word(text, occurrences=9, entropy=1, cohesion=strength, strength=strength)


def test_planted_words_are_discovered_and_their_parts_are_not():
    found = [entry.word for entry in discover(lines(WORDS))]
    assert set(found[:4]) == set(WORDS)
    assert not {"鹦鹉", "鹉洲"} & set(found)


def test_traditional_and_simplified_spellings_are_one_word():
    texts = lines(["長安", "长安"], 100)
    found = discover(texts)
    assert found[0].occurrences == 100
    assert Segmenter(found).segment(["入長安", "入长安"]) == [["入", "長安"], ["入", "长安"]]


def test_no_word_crosses_punctuation_a_space_or_the_end_of_a_text():
    assert all(entry.occurrences < 9 for entry in discover([*lines(["长，安", "芙 蓉"]), *["徘", "徊"] * 50]))
    assert Segmenter([word("芙蓉", 9)]).segment(["芙 蓉", "芙", "蓉"]) == [["芙", " ", "蓉"], ["芙"], ["蓉"]]


def test_the_stronger_word_wins_and_a_listed_one_beats_both():
    found = [word("长江", 9), word("市长", 5)]
    assert Segmenter(found).segment(["市长江"]) == [["市", "长江"]]
    assert Segmenter(found, ["市长", "New York"]).segment(["市长江new york"]) == [["市长", "江", "new york"]]


def test_listed_words_amend_another_segmentation():
    assert Segmenter(listed=["李太白"]).amend([["诗人", "李", "太白酒"]]) == [["诗人", "李太白", "酒"]]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.text("长安月 a1，\u0301", max_size=12), max_size=8))
def test_words_join_to_give_the_text_back(texts):
    segmented = Segmenter(discover(texts, least_strength=0), ["安月", " "]).segment(texts)
    assert list(map("".join, segmented)) == texts
