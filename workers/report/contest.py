"""The model against people, on the same items and against the same reference."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any, NamedTuple

from ccf.inference.intervals import paired
from tasks.learning import FEWEST_TO_MEASURE
from workers.report.sample import Case
from workers.report.scores import Scorer, unprompted

PANEL = 3  # people, whose vote is the dearer alternative to one person


class Match(NamedTuple):
    """F1 on one item."""

    confidence: float
    model: float
    person: float
    panel: float | None


def contest(cases: list[Case], scorer: Scorer) -> dict[str, Any]:
    matches = sorted(_matches(cases, scorer), key=lambda match: -match.confidence)
    return {
        "person": _compared([(one.model, one.person) for one in matches]),
        "surer_half": _compared([(one.model, one.person) for one in matches[: len(matches) // 2]]),
        "panel": _compared([(one.model, one.panel) for one in matches if one.panel is not None]),
    }


def _matches(cases: list[Case], scorer: Scorer) -> Iterator[Match]:
    f1 = scorer.kind.agreement
    for case in cases:
        if not (case.prior and (answers := unprompted(case))):
            continue
        if case.truth is not None:
            person = fmean(f1(answer.value, case.truth) for answer in answers)
            panel = f1(scorer.vote(answers[:PANEL]), case.truth) if len(answers) >= PANEL else None
            yield Match(case.prior.confidence, f1(case.prior.value, case.truth), person, panel)
        elif len(answers) > 1:
            # Later answers judge the first. The reverse is unfair to the model: they are often bought because it
            # disagreed with the first.
            later = scorer.vote(answers[1:])
            yield Match(case.prior.confidence, f1(case.prior.value, later), f1(answers[0].value, later), None)


def _compared(pairs: list[tuple[float, float]]) -> dict[str, Any] | None:
    if len(pairs) < FEWEST_TO_MEASURE:
        return None
    model, people = map(fmean, zip(*pairs, strict=True))
    return {
        "items": len(pairs),
        "model": model,
        "people": people,
        "lead": paired([one - other for one, other in pairs]),
    }
