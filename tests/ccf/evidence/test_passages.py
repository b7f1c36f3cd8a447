from itertools import pairwise
from textwrap import fill

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccf.evidence.passages import LONGEST, passages_of

FIRST = "The tenant, Mr. Ash of No. 4 Mill Lane, shall keep the roof, the gutters and the drains in good repair."
SECOND = "The landlord shall insure the building against fire and flood, and show the policy whenever asked to."
PIECES = ["word ", "End. ", "\n", "\r\n", "\f", "(a) ", "句。", " " * 800, "x" * 800, "; ", "🙂"]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=30).map("".join).filter(str.strip))
def test_passages_are_short_and_apart_and_lose_only_white_space(text):
    passages = passages_of(text)
    assert all(0 < end - start <= LONGEST for start, end in passages.spans)
    assert all(one[1] <= other[0] for one, other in pairwise(passages.spans))
    assert "".join("".join(passages.texts).split()) == "".join(text.split())
    assert all(passages.showing(offset, offset + 1) for offset in (0, len(text) // 2, len(text) - 1))


@pytest.mark.parametrize("between", [" ", "\n", "\r\n\r\n", "\f"])
def test_a_sentence_is_a_passage_whatever_its_abbreviations(between):
    assert passages_of(FIRST + between + SECOND).texts == [FIRST, SECOND]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_wrapped_line_does_not_end_a_passage(end):
    wrapped = [fill(sentence, 90).replace("\n", end) for sentence in (FIRST, SECOND)]
    assert passages_of(end.join(wrapped)).texts == wrapped


def test_a_heading_joins_what_follows_it():
    assert passages_of(f"{FIRST}\n2. Insurance\n{SECOND}").texts == [FIRST, f"2. Insurance\n{SECOND}"]


def test_a_footer_does_not_join_the_next_page():
    assert passages_of(f"{FIRST}\nPage 1\f{SECOND}").texts == [FIRST, "Page 1", SECOND]


def test_a_span_belongs_to_the_passages_that_it_mostly_covers():
    passages = passages_of(f"{FIRST} {SECOND}")
    assert passages.showing(4, 10) == passages.showing(0, len(FIRST) + 9) == [0]
    assert passages.showing(9, len(passages.text)) == [0, 1]
