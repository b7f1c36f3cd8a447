"""How a result's value is laid out in an export's columns."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ccf.estimates import Value
from ccf.formats.documents import page_of
from ccf.kinds.evidence import labels_of

NOT_MENTIONED = "not mentioned"


class Layout(NamedTuple):
    suffixes: tuple[str, ...]  # after the question's name; the first is empty
    whole: str  # the suffix of the column that holds the value as a gold file gives it
    cells: Callable[[Value, str], list[object]]  # from a value and its item's text


def _evidence(value: Value, text: str) -> list[object]:
    ends = [(page_of(text, start), page_of(text, end - 1)) for start, end, _ in value]
    pages = dict.fromkeys(str(first) if first == last else f"{first}–{last}" for first, last in ends if first)
    passages = "\n\n".join(text[start:end] for start, end, _ in value)
    return ["|".join(labels_of(value)) or NOT_MENTIONED, passages, value, ", ".join(pages)]


PLAIN = Layout(("",), "", lambda value, text: [value])
LAYOUTS: Mapping[str, Layout] = {"evidence": Layout(("", "_evidence", "_offsets", "_page"), "_offsets", _evidence)}


def layout_of(kind: str) -> Layout:
    return LAYOUTS.get(kind, PLAIN)
