from hypothesis import given, settings
from hypothesis import strategies as st

from ccf.text.tags import Chunks, SpanScheme, WordScheme
from ccf.text.tokens import Tokens


def through_tags(scheme, texts, values):
    tokens = Tokens.of(texts)
    tags = scheme.tags(tokens, values)
    assert scheme.grammar.follows[tags[:-1], tags[1:]].all()
    return scheme.values(tokens, Chunks.of_tags(tags))


def test_spans_survive_as_tags():
    values = [[[0, 2, "a"], [2, 3, "a"], [3, 6, "b"]], [], [], [[4, 12, "b"]]]
    assert through_tags(SpanScheme(["a", "b"]), ["张三李北京城", "", "无", "Go, New York"], values) == values


def test_a_span_grows_to_whole_tokens_and_the_longer_of_two_stays():
    texts = ["Helsingissä on", "北京大学", "a  b"]
    values = [[[0, 8, "a"]], [[0, 2, "a"], [0, 4, "b"]], [[1, 3, "a"]]]
    assert through_tags(SpanScheme(["a", "b"]), texts, values) == [[[0, 11, "a"]], [[0, 4, "b"]], []]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text("山水。", min_size=1, max_size=4), max_size=5), max_size=4))
def test_words_survive_as_tags(values):
    assert through_tags(WordScheme(), map("".join, values), values) == values


def test_white_space_is_a_word_of_its_own():
    values = [[" ", "北京", "  ", "New York", "\n"]]
    assert through_tags(WordScheme(), map("".join, values), values) == values
