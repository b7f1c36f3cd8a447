"""The protocol of a labelling function (Butcher et al. 2023)."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from inspect import isabstract
from typing import NamedTuple

import numpy as np

from ccf.errors import InputError
from ccf.estimates import Floats
from ccf.evidence import DEFAULT_FUNCTIONS, FUNCTIONS
from ccf.evidence.passages import Passages, Vocabulary

TOP = 10  # proposals from one function for one document


class Inquiry(NamedTuple):
    """What a question says about its evidence. It survives JSON as a dictionary. Labels go by their positions."""

    prompt: str = ""
    labels: Sequence[str] = ()
    ask: Sequence[str] = ()
    # Each is a label, or None for the whole question, and a term.
    keywords: Sequence[tuple[int | None, str]] = ()
    patterns: Sequence[tuple[int | None, str]] = ()
    functions: Sequence[str] = tuple(DEFAULT_FUNCTIONS)

    @property
    def questions(self) -> Sequence[str]:
        return self.ask or [self.prompt]


class Proposal(NamedTuple):
    label: int | None  # None for a passage that bears on the question, whatever the answer
    start: int
    end: int
    score: float  # above 0 and up to 1, and comparable between documents


class LabellingFunction(ABC):
    def __init__(self, inquiry: Inquiry) -> None:
        """Refuses what it cannot work with, and loads nothing: it also runs when a project is defined."""
        self.inquiry = inquiry

    @abstractmethod
    def propose(self, passages: Passages, vocabulary: Vocabulary) -> Iterable[Proposal]:
        """The evidence that it finds in one document, in any order."""

    def top(self, passages: Passages, vocabulary: Vocabulary) -> list[Proposal]:
        """The best proposals, checked, since the function may be anybody's."""
        proposals = [Proposal(*proposal) for proposal in self.propose(passages, vocabulary)]
        for label, start, end, score in proposals:
            known = label is None or 0 <= label < len(self.inquiry.labels)
            if not (known and 0 <= start < end <= len(passages.text) and 0 <= score <= 1):
                raise InputError(
                    f"the labelling function {type(self).__name__} proposed {(label, start, end, score)}; expected "
                    "a label's position or None, a span inside the text, and a score from 0 to 1"
                )
        return sorted((one for one in proposals if one.score), key=lambda one: -one.score)[:TOP]


def best(scores: Floats, count: int) -> list[int]:
    return np.argsort(-scores, kind="stable")[:count].tolist()


def scored(passages: Passages, scores: Floats, label: int | None = None) -> list[Proposal]:
    """Proposals from a score for every passage."""
    return [Proposal(label, *passages.spans[row], float(scores[row])) for row in best(scores, TOP) if scores[row] > 0]


def make_function(name: str, inquiry: Inquiry) -> LabellingFunction:
    try:
        function = FUNCTIONS[name]
    except InputError:
        raise
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"the labelling function {name} cannot be imported: {error}") from error
    if not (isinstance(function, type) and issubclass(function, LabellingFunction)) or isabstract(function):
        raise InputError(f"the labelling function {name} must subclass ccf.evidence.base.LabellingFunction")
    return function(inquiry)
