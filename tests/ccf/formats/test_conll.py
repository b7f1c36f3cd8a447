import pytest

from ccf.errors import InputError
from ccf.formats.conll import conll_lines


def test_each_chinese_character_has_a_line():
    lines = conll_lines("张三住在北京。", [[4, 6, "LOC"], [0, 2, "PER"]])
    assert "".join(lines) == "张\tB-PER\n三\tI-PER\n住\tO\n在\tO\n北\tB-LOC\n京\tI-LOC\n。\tO\n\n"


def test_a_token_is_cut_where_a_span_ends():
    assert list(conll_lines("Turussa", [[0, 4, "LOC"]])) == ["Turu\tB-LOC\n", "ssa\tO\n", "\n"]


def test_neighbours_stay_apart_and_no_line_has_a_third_field():
    lines = conll_lines("Ann\tLee\nBo", [[0, 7, "given name"], [7, 10, "given name"]])
    assert [line.split() for line in lines][:-1] == [
        ["Ann", "B-given_name"],
        ["Lee", "I-given_name"],
        ["Bo", "B-given_name"],
    ]


def test_overlapping_spans_are_refused():
    with pytest.raises(InputError, match="overlap"):
        list(conll_lines("北京大学", [[0, 2, "LOC"], [0, 4, "ORG"]]))
