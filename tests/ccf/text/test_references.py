import pytest

from ccf.errors import InputError
from ccf.text.references import References


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("under Article 6 § 1 of the Convention", ["convention", "convention/6", "convention/6/1"]),
        ("Art. 6(1) of the Convention says", ["convention", "convention/6", "convention/6/1"]),
        ("Article 1 of Protocol No. 1", ["protocolno1", "protocolno1/1"]),
        ("section 25 of the Code of Civil Procedure.", ["codeofcivilprocedure", "codeofcivilprocedure/25"]),
        ("Article 34 applies", ["34"]),
        ("42 U.S.C. § 1983", ["42usc", "42usc/1983"]),
        ("Regulation (EU) 2016/679", ["2016679"]),
        ("nach § 823 Abs. 1 BGB", ["bgb", "bgb/823", "bgb/823/1"]),
        ("a 2013. évi V. törvény", ["2013éviv"]),
        ("依照《中華人民共和國刑法》第二百六十四條", ["刑法", "刑法/二百六十四"]),
        ("the article was 6 pages long", []),
    ],
)
def test_a_reference_is_found_at_every_level(text, found):
    assert References().find(text) == found


def test_a_projects_patterns_replace_the_built_in_ones():
    assert References([r"RFC ?[a-z\d]+"]).find("Article 6, RFC 822 and RFCx") == ["rfc822", "rfcx"]
    assert References([]).find("Article 6") == []


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("(Art", "not a regular expression"), ("a*", "where there is no text"), ("(a{9999}){9999}", "repeats too much")],
)
def test_a_bad_pattern_is_named(pattern, message):
    with pytest.raises(InputError, match=message):
        References([pattern])


def test_a_pattern_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr("ccf.text.patterns.SECONDS", 0.05)
    with pytest.raises(InputError, match="takes too long"):
        References([r"(a|aa)+$"]).find("a" * 80 + "b")
