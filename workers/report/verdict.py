"""Says in plain words what a question's figures allow, and no more."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from ccf.inference.intervals import Figure
from tasks.learning import FEWEST_TO_MEASURE
from workers.report.contest import PANEL

Figures: TypeAlias = dict[str, Any]

MARGIN = 0.05  # a model that is surely no further behind than this counts as good as a person
POOR = 0.6

HEADLINES = {
    "people": "people should do this job",
    "model": "the model can do this job",
    "both": "people and the model should share this job",
}


def verdict(question: Figures) -> Figures:
    answer, reason = _decide(question)
    firm = answer != "unknown" and question["reference"]["basis"] == "experts"
    if answer == "unknown":
        headline = "The data cannot tell yet." if question["model"] else "Only people have tried this job."
    else:
        headline = f"{HEADLINES[answer].capitalize()}." if firm else f"It looks as if {HEADLINES[answer]}."
    return {
        "answer": answer,
        "firm": firm,
        "headline": headline,
        "reasons": [reason, *_evidence(question)],
        "cautions": list(_cautions(question)),
    }


def _decide(question: Figures) -> tuple[str, str]:
    person, surer, panel = (question["contest"][key] for key in ("person", "surer_half", "panel"))
    effect = question["assistance"] and question["assistance"]["f1"]
    if not question["model"]:
        return "unknown", "This question has no model, so there is nothing to compare people with."
    if not person:
        return "unknown", (
            f"A comparison takes {FEWEST_TO_MEASURE} items that the model has predicted, a worker has answered without "
            "a suggestion, and an expert or a second worker has answered too. Adding gold is the quickest way there."
        )
    if _keeps_up(person):
        if panel and panel["lead"]["high"] < 0:
            return "both", f"The model can stand in for one person, but {PANEL} people together do better."
        return "model", f"The model beats one person, or trails by less than {MARGIN * 100:.0f} percentage points."
    if surer and _keeps_up(surer):
        return "both", "The model keeps up with a person where it is sure. Leave the other items to people."
    if person["lead"]["high"] >= 0:
        return "unknown", "The model may be as good as a person, or clearly worse. More gold would narrow it down."
    if effect and effect["low"] > 0:
        return "both", "The model alone does worse than a person, but its suggestions make people more accurate."
    return "people", "One person does better than the model, by more than chance explains."


def _keeps_up(compared: Figures) -> bool:
    return compared["lead"]["low"] > -MARGIN


def _evidence(question: Figures) -> Iterator[str]:
    frames = {
        "person": "On the same {items:,} items, the model scores {model:.0%} and one person {people:.0%}",
        "surer_half": "On the {items:,} that it is surest of, it scores {model:.0%} and one person {people:.0%}",
        "panel": f"On {{items:,}} items, it scores {{model:.0%}} and the vote of {PANEL} people {{people:.0%}}",
    }
    for key, frame in frames.items():
        if compared := question["contest"][key]:
            yield f"{frame.format(**compared)}: a difference of {in_points(compared['lead'])}."
    if question["assistance"]:
        yield _assistance(question["assistance"])
    if certified := question["record"]["certified"]:
        yield f"An audit has certified {certified:,} of the model's results, which need no more answers."


def _assistance(found: Figures) -> str:
    if not found["f1"]:
        return "Whether suggestions help is not known: it takes two scored workers in each arm, and suggestions shown."
    accuracy = _direction(
        found["f1"], "made workers more accurate", "made workers less accurate", "did not clearly change accuracy"
    )
    speed = _direction(found["seconds"], "slowed them down", "sped them up", "did not clearly change speed")
    seconds = _signed(found["seconds"], "seconds an answer")
    return f"Suggestions {accuracy}: {in_points(found['f1'])}. They {speed}: {seconds}."


def _direction(figure: Figure, up: str, down: str, neither: str) -> str:
    return up if figure["low"] > 0 else down if figure["high"] < 0 else neither


def fatigue(change: Figure | None) -> str:
    if not change:
        return "Too few workers have enough scored answers to tell whether they tire."
    trend = _direction(change, "rose", "fell", "did not clearly change")
    return f"From the first half of a worker's time to the second, accuracy {trend}: {in_points(change)}."


def in_points(figure: Figure) -> str:
    return _signed(figure, "percentage points", 100)


def _signed(figure: Figure, unit: str, scale: int = 1) -> str:
    value, low, high = (f"{scale * one:+z.1f}" for one in (figure["value"], figure["low"], figure["high"]))
    return f"{value} {unit} ({low} to {high})".replace("-", "−")


def _cautions(question: Figures) -> Iterator[str]:
    reference, person = question["reference"], question["contest"]["person"]
    if person and max(person["model"], person["people"]) < POOR:
        yield "Neither does this job well. Clearer labels and instructions may help more than the choice between them."
    if reference["basis"] == "others" and question["people"]["scored"]:
        yield (
            f"Fewer than {FEWEST_TO_MEASURE} answered items have an expert's value, so scores measure agreement with "
            "other workers, who can be wrong together."
        )
        if question["model"] or not question["overlap"]:
            yield "Mostly hard items get several answers, so scores on the whole corpus are likely to be higher."
    elif decided := reference["decided"]:
        yield (
            f"{decided:,} of the experts' {reference['items']:,} items were decided in review. Those that came there "
            "because workers disagreed make people look worse than they are."
        )
    elif person:
        yield "The scores hold for the whole corpus only as far as the gold is typical of it."
