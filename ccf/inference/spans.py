"""Truth inference for spans. Where the texts are known, the wording of accepted spans speaks for others like them."""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from ccf.estimates import Estimates, Floats, Value
from ccf.inference.arrays import Mask
from ccf.inference.base import Inference, Record
from ccf.inference.marks import Candidates, Rules, judge
from ccf.kinds.base import Kind, Mark

PLAUSIBLE_PER_TRUE = 10  # spans that a worker might take for an answer
# Exact F1 is highest when a span is kept from about half of that F1 on, not from an even chance.
LEAST_CHANCE = 1 / 3
# In characters, so that no tokenizer is needed: about a word of Chinese, and one of English.
WINDOWS = (2, 6)


def auto(record: Record, kind: Kind) -> Inference:
    texts = defaultdict(str, {task: document.text for task, document in record.documents.items()})
    rules = Rules(
        marks=lambda task, value: {_trim(span, texts[task]) for span in kind.marks(value)},
        traits=lambda task, span: _traits(span, texts[task]) if record.documents else [_shape(span)],
        room=lambda sizes: PLAUSIBLE_PER_TRUE * sizes,
        choose=_choose,
    )
    candidates = Candidates(record, rules)
    verdicts = judge(candidates, rules)

    values: list[Value] = [[] for _ in candidates.tasks]
    categories = [""] * len(values)
    # The least certain span comes last, and gives the task its category.
    for index in np.argsort(-np.abs(verdicts.chances - 0.5), kind="stable").tolist():
        task, span = candidates.task[index], candidates.marks[index]
        if verdicts.kept[index]:
            values[task].append(list(span))
            categories[task] = span[-1]
    values = [record.gold.get(task, sorted(value)) for task, value in zip(candidates.tasks, values, strict=True)]
    estimates = Estimates(values, verdicts.confidence, categories)
    return Inference(candidates.tasks, estimates, verdicts.credit, verdicts.calibration)


def _trim(span: Mark, text: str) -> Mark:
    """A selection that took in the spaces beside it means the same span."""
    start, end, label = span
    marked = text[start:end]
    if not marked.strip():
        return span
    return end - len(marked.lstrip()), start + len(marked.rstrip()), label


def _shape(span: Mark) -> Hashable:
    start, end, label = span
    return (end - start).bit_length(), label


def _traits(span: Mark, text: str) -> list[Hashable]:
    """Its shape, its text, and the text on both sides of each edge."""
    start, end, label = span
    pieces = [text[start:end].lower()]
    for width in WINDOWS:
        for edge in start, end:
            pieces += text[max(0, edge - width) : edge], text[edge : edge + width]
    return [_shape(span), *((piece, label) for piece in pieces)]


def _choose(candidates: Candidates, chances: Floats) -> Mask:
    """The likely spans; of two that overlap, the likelier."""
    kept = np.zeros(len(chances), bool)
    taken: dict[int, list[Mark]] = defaultdict(list)
    likely = np.flatnonzero(chances > LEAST_CHANCE)
    for index in likely[np.argsort(-chances[likely], kind="stable")].tolist():
        span, others = candidates.marks[index], taken[candidates.task[index]]
        if all(span[1] <= other[0] or other[1] <= span[0] for other in others):
            others.append(span)
            kept[index] = True
    return kept
