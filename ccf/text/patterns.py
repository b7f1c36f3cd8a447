"""Regular expressions that a project sets: checked, and limited in time."""

from math import prod

import regex

from ccf.errors import InputError

# For one pattern on one text: far more than a sound pattern needs, while one that backtracks without end needs years.
SECONDS = 2.0
SECONDS_PER_CHARACTER = 1e-5
# Counted repeats are unrolled when a pattern is compiled, which no timeout covers.
MOST_REPEATS = 100_000
_REPEATS = regex.compile(r"\{(\d{1,12})[,}]")


def compile_pattern(pattern: str) -> regex.Pattern[str]:
    if prod(int(least) or 1 for least in _REPEATS.findall(pattern)) > MOST_REPEATS:
        raise InputError(f"the pattern {pattern!r:.80} repeats too much; write + in place of a large count")
    try:
        compiled = regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise InputError(f"the pattern {pattern!r:.80} is not a regular expression: {error}") from None
    if find_all(compiled, ""):
        raise InputError(f"the pattern {pattern!r:.80} matches where there is no text")
    return compiled


def find_all(pattern: regex.Pattern[str], text: str) -> list[regex.Match[str]]:
    try:
        return list(pattern.finditer(text, timeout=SECONDS + SECONDS_PER_CHARACTER * len(text)))
    except (TimeoutError, MemoryError):
        raise InputError(
            f"the pattern {pattern.pattern!r:.80} takes too long on the text {text!r:.40}; "
            "look for a repeat inside a repeat, as in (a+)+"
        ) from None
