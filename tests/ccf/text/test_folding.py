from hypothesis import given, settings
from hypothesis import strategies as st

from ccf.text.folding import fold


def test_capitals_and_traditional_characters_are_folded():
    assert fold("遊九龍潭, ÄITI and İz") == "游九龙潭, äiti and iz"


@settings(derandomize=True, deadline=None)
@given(
    st.text(st.characters() | st.characters(min_codepoint=0x4E00, max_codepoint=0x9FFF) | st.sampled_from("İΣß\ud800"))
)
def test_each_character_is_folded_alone_and_once(text):
    assert list(fold(text)) == list(map(fold, text))
    assert fold(fold(text)) == fold(text)
