from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from ccf.text.augmentation import altered


def test_a_copy_keeps_most_tokens_in_any_script():
    assert len(altered("one two three four five six seven eight nine ten", Random(0)).split()) == 8
    assert len(altered("白日依山盡黃河入海流", Random(0))) == 8


@settings(derandomize=True, deadline=None)
@given(st.text())
def test_a_copy_invents_nothing_and_is_never_blank(text):
    copy = altered(text, Random(0))
    assert set(copy) <= set(text)
    assert bool(copy.strip()) == bool(text.strip())
