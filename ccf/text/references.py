"""Law references, found by patterns and spelt one way, so that "Art. 6 § 1" and "Article 6(1)" are one feature."""

from collections.abc import Iterator, Sequence
from math import prod

import regex

from ccf.errors import InputError
from ccf.text.folding import fold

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
# For one pattern on one text: far more than a sound pattern needs, while one that backtracks without end needs years.
SECONDS = 2.0
SECONDS_PER_CHARACTER = 1e-5
# Counted repeats are unrolled when a pattern is compiled, which no timeout covers.
MOST_REPEATS = 100_000

_SIGN_OF_BUILT_IN = regex.compile(r"[\d《]")
_REPEATS = regex.compile(r"\{(\d{1,12})[,}]")
_NOT_A_WORD = regex.compile(r"\W+")


class References:
    def __init__(self, patterns: Sequence[str] | None = None) -> None:
        self.built_in = patterns is None
        self.patterns = [_compile(pattern) for pattern in (BUILT_IN if patterns is None else patterns)]

    def find(self, text: str) -> list[str]:
        """Each reference at every level of detail: the law, its article, and the article's paragraph."""
        if self.built_in and not _SIGN_OF_BUILT_IN.search(text):  # most short texts end here, ten times sooner
            return []
        return [level for pattern in self.patterns for match in _matches(pattern, text) for level in _levels(match)]


def _compile(pattern: str) -> regex.Pattern[str]:
    if prod(int(least) or 1 for least in _REPEATS.findall(pattern)) > MOST_REPEATS:
        raise InputError(f"the reference pattern {pattern!r:.80} repeats too much; write + in place of a large count")
    try:
        compiled = regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise InputError(f"the reference pattern {pattern!r:.80} is not a regular expression: {error}") from None
    if _matches(compiled, ""):
        raise InputError(f"the reference pattern {pattern!r:.80} matches where there is no text")
    return compiled


def _matches(pattern: regex.Pattern[str], text: str) -> list[regex.Match[str]]:
    try:
        return list(pattern.finditer(text, timeout=SECONDS + SECONDS_PER_CHARACTER * len(text)))
    except (TimeoutError, MemoryError):
        raise InputError(
            f"the reference pattern {pattern.pattern!r:.80} takes too long on the text {text!r:.40}; "
            "look for a repeat inside a repeat, as in (a+)+"
        ) from None


def _levels(match: regex.Match[str]) -> Iterator[str]:
    groups = match.groupdict() or {"law": match[0]}
    parts = [groups.pop("law", None), *groups.values()]
    spelt = [_NOT_A_WORD.sub("", fold(part)) for part in parts if part]
    return ("/".join(spelt[:depth]) for depth in range(1, len(spelt) + 1))
