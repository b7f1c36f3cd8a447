import pytest

from ccf.errors import InputError
from ccf.kinds.words import words


@pytest.mark.parametrize(
    "value", [["我", "用", " ", "Linux"], ["我", "用", "Linux"], "我 用 Linux", '["我","用","Linux"]']
)
def test_white_space_comes_from_the_text(value):
    assert words.parse(value, text="我用 Linux") == ["我", "用", " ", "Linux"]


def test_a_cell_may_start_with_a_bracket():
    assert words.parse("[ 注 ]", text="[注]") == ["[", "注", "]"]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (["北京", "学"], "does not match"),
        (["北京"], "left over"),
        ([1], "expected words"),
        ('["北京"', "expected words"),
    ],
)
def test_words_that_do_not_spell_the_text_are_refused(value, message):
    with pytest.raises(InputError, match=message):
        words.parse(value, text="北京大学")


def test_agreement_is_the_f1_of_words():
    assert words.agreement(["北京", "大学"], ["北京", "大", "学"]) == pytest.approx(0.4)
