"""Law references, found by patterns and spelt one way, so that "Art. 6 § 1" and "Article 6(1)" are one feature."""

from collections.abc import Iterator, Sequence

import regex

from ccf.text.folding import fold
from ccf.text.patterns import compile_pattern, find_all

_NUMBER = r"(?:[A-Z]\. ?)?\d[\d-]{0,9}[a-zA-Z]?\b"
_PARAGRAPH = r"(?: ?(?:§§? ?|\(|,? para(?:graph|\.) ?)(?P<paragraph>\d{1,3})\)?)?"
_NAME = r"(?:(?:\p{Lu}[\w'’-]{0,30}|of|on|and) ){0,6}"
_LAW = rf"{_NAME}(?:Code|Act|Law|Convention|Constitution|Treaty|Regulations?|Directive)(?: of(?: \p{{Lu}}\w+){{1,3}})?"
_HAN_NUMBER = "[零〇一二三四五六七八九十百千\\d]{1,8}"

# A pattern's named groups are the parts of a reference. It is read from `law`, if there is one, down through the
# others in their order. A pattern with no named group stands for whatever it matches.
BUILT_IN = (
    rf"\b(?:[Aa]rticles?|[Aa]rt\.|[Ss]ections?|[Ss]ec\.|Rules?) ?(?P<article>{_NUMBER}){_PARAGRAPH}"
    rf"(?: ?\([a-z]\))?(?: of (?:the )?(?P<law>Protocol No\. ?\d+|{_LAW}))?",
    r"\b(?P<law>\d{1,2} U\.?S\.?C)\.? ?§{0,2} ?(?P<section>\d{1,6}[a-z]?)",
    r"\b(?:Regulation|Directive|Law|Act|Decree) (?:\(\w{2,3}\) )?(?:[Nn]o\.? ?)?(?P<law>\d{1,5}/\d{1,5})",
    r"§ ?(?P<section>\d{1,4}[a-z]?)(?: Abs\. ?(?P<paragraph>\d{1,2}))? (?P<law>\p{Lu}\p{L}{0,8}\p{Lu})\b",
    r"\b(?P<law>\d{4}\. évi [IVXLCDM]{1,12})\. (?:törvény|tv\.)(?: (?P<section>\d{1,4})\. ?§)?",
    rf"《(?:中[华華]人民共和[国國])?(?P<law>[^《》]{{1,40}})》第(?P<article>{_HAN_NUMBER})[条條]"
    rf"(?:第(?P<paragraph>{_HAN_NUMBER})款)?",
)

_SIGN_OF_BUILT_IN = regex.compile(r"[\d《]")
_NOT_A_WORD = regex.compile(r"\W+")


class References:
    def __init__(self, patterns: Sequence[str] | None = None) -> None:
        self.built_in = patterns is None
        self.patterns = [compile_pattern(pattern) for pattern in (BUILT_IN if patterns is None else patterns)]

    def find(self, text: str) -> list[str]:
        """Each reference at every level of detail: the law, its article, and the article's paragraph."""
        if self.built_in and not _SIGN_OF_BUILT_IN.search(text):  # most short texts end here, ten times sooner
            return []
        return [level for pattern in self.patterns for match in find_all(pattern, text) for level in _levels(match)]


def _levels(match: regex.Match[str]) -> Iterator[str]:
    groups = match.groupdict() or {"law": match[0]}
    parts = [groups.pop("law", None), *groups.values()]
    spelt = [_NOT_A_WORD.sub("", fold(part)) for part in parts if part]
    return ("/".join(spelt[:depth]) for depth in range(1, len(spelt) + 1))
