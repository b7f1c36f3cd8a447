from itertools import accumulate, pairwise

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from ccf.text.tokens import Tokens, tokenize

AWKWARD = st.text(st.sampled_from("aä1張𠀀 \t\r\n.\u0301\u200d\ufe0f👩🇫🇮ก") | st.characters(), max_size=20)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("张三住在北京。", ["张", "三", "住", "在", "北", "京", "。"]),
        ("Bob's  A380, landed", ["Bob", "'", "s", "A380", ",", "landed"]),
        ("Hyvää päivää Jyväskylästä!", ["Hyvää", "päivää", "Jyväskylästä", "!"]),
        ("2008年iPhone𠀀", ["2008", "年", "iPhone", "𠀀"]),
        ("pa\u0308iva\u0308 👩‍👩‍👧🇫🇮", ["pa\u0308iva\u0308", "👩‍👩‍👧", "🇫🇮"]),
        ("葛\U000e0100城", ["葛\U000e0100", "城"]),
        (" \r\n\u3000", []),
    ],
)
def test_tokens_suit_each_script(text, tokens):
    assert [text[start:end] for start, end in tokenize(text)] == tokens


@settings(derandomize=True, deadline=None)
@given(AWKWARD)
def test_tokens_cover_all_but_white_space_and_split_no_grapheme(text):
    borders = [border for token in tokenize(text) for border in token]
    assert set(borders) <= set(accumulate(map(len, regex.findall(r"\X", text)), initial=0))
    gaps = list(pairwise([0, *borders, len(text)]))[::2]
    assert all(start <= end and not text[start:end].strip() for start, end in gaps)


@settings(derandomize=True, deadline=None)
@given(st.lists(AWKWARD, max_size=4))
def test_many_texts_are_tokenized_as_each_is_alone(texts):
    tokens = Tokens.of(texts)
    found = [
        (owner, start, end, tokens.forms[form])
        for owner, start, end, form in zip(tokens.owners, tokens.starts, tokens.ends, tokens.ids, strict=True)
    ]
    assert found == [(n, start, end, text[start:end]) for n, text in enumerate(texts) for start, end in tokenize(text)]
