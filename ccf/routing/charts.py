"""Shows a simulation's accuracy against its cost."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import BinaryIO

from ccf.routing.simulation import MODEL_ALONE, OURS, VOTE, Outcome

PLOT_FORMATS = ("png", "svg", "pdf")


def saving(outcomes: Sequence[Outcome]) -> str:
    """The largest vote that the default policy matched for less, and the least that it took."""
    matches = [
        (vote, ours)
        for vote in outcomes
        for ours in outcomes
        if (vote.strategy, ours.strategy) == (VOTE, OURS)
        and ours.accuracy >= vote.accuracy
        and 0 < ours.cost < vote.cost
    ]
    if not matches:
        return f"{OURS} matched no vote for less at these budgets."
    vote, ours = min(matches, key=lambda match: (-match[0].cost, match[1].cost))
    return (
        f"{OURS} matched a vote of {vote.cost:.0f} with {ours.cost:.2f} answers an item: "
        f"{vote.cost / ours.cost:.1f} times fewer."
    )


def plot(outcomes: Sequence[Outcome], title: str, file: BinaryIO, format: str) -> None:
    from matplotlib.figure import Figure  # slow to import, and most runs only print

    figure = Figure(figsize=(8, 5), dpi=150, layout="constrained")
    axes = figure.subplots()
    for name, group in groupby(outcomes, attrgetter("strategy")):
        _, costs, accuracies = zip(*group, strict=True)
        if name == MODEL_ALONE:
            axes.axhline(accuracies[0], color="grey", linestyle=":", label=name)
        elif name == VOTE:
            axes.plot(costs, accuracies, "s--", color="grey", label=name)
        else:
            axes.plot(costs, accuracies, "o-", linewidth=3 if name == OURS else 1.5, label=name)
    axes.set(title=title, xlabel="Answers bought per item, gold included", ylabel="Accuracy")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(file, format=format)
