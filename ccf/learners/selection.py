"""Which items people should see next: each item's doubt, and then a varied batch of the most doubtful."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.special import entr

from ccf.estimates import Document, Estimates, Floats
from ccf.learners.duplicates import distinct_first

# A batch is picked from this many times its size of the most doubtful items.
OVERSAMPLE = 4
# A category's doubt is divided by its number of examples to this power.
RARITY = 0.25


def margin(estimates: Estimates, rng: np.random.Generator) -> Floats:
    """The second likeliest value's chance over the likeliest's. As a ratio, it follows an SVM's own margin."""
    if (chances := estimates.probabilities) is None or chances.shape[1] < 2:
        return least_confidence(estimates, rng)
    if not _exclusive(estimates):  # the next likeliest set differs in its most doubtful label
        return (np.minimum(chances, 1 - chances) / np.maximum(chances, 1 - chances)).max(axis=1)
    second, first = np.partition(chances, -2, axis=1)[:, -2:].T
    return second / first


def least_confidence(estimates: Estimates, rng: np.random.Generator) -> Floats:
    return 1 - estimates.confidence


def entropy(estimates: Estimates, rng: np.random.Generator) -> Floats:
    if (chances := estimates.probabilities) is None:
        return least_confidence(estimates, rng)
    return (entr(chances) if _exclusive(estimates) else entr(chances) + entr(1 - chances)).sum(axis=1)


def at_random(estimates: Estimates, rng: np.random.Generator) -> Floats:
    return rng.random(len(estimates))


# Each gives every item its doubt, from 0 up and whatever the other items are; the higher, the sooner people see it.
# The first is the default.
SELECTIONS: dict[str, Callable[[Estimates, np.random.Generator], Floats]] = {
    "margin": margin,
    "least-confidence": least_confidence,
    "entropy": entropy,
    "random": at_random,
}


def pick_batch(
    documents: Sequence[Document],
    doubt: Floats,
    categories: Sequence[str],
    count: int,
    seen: Mapping[str, int] | None = None,
) -> list[int]:
    """The indices of `count` candidates (or of all, if they are fewer), the most wanted first.

    With `seen`, the number of examples of each label so far, the labels that have few are preferred.
    """
    doubt = np.asarray(doubt, dtype=float)
    order = np.argsort(-doubt, kind="stable")
    if seen is not None:
        examples = _examples_before([categories[row] for row in order.tolist()], seen)
        order = order[np.argsort(-doubt[order] / (1 + examples) ** RARITY, kind="stable")]
    return distinct_first(documents, order.tolist(), count)


def varied_sample(documents: Sequence[Document], count: int, seed: int = 0) -> list[int]:
    """The indices of `count` documents (or of all), for a question that has no model yet."""
    order = np.random.default_rng(seed).permutation(len(documents))
    return distinct_first(documents, order.tolist(), count)


def _exclusive(estimates: Estimates) -> bool:
    """Whether a value is one of the labels, and not a set of them."""
    return len(estimates) > 0 and isinstance(estimates.values[0], str)


def _examples_before(categories: Sequence[str], seen: Mapping[str, int]) -> Floats:
    """How many examples each candidate's category would have, if all the candidates before it were labelled."""
    # An item with no category promises no rare label.
    counts = Counter({**seen, "": max(seen.values(), default=0)})
    examples = np.empty(len(categories))
    for place, category in enumerate(categories):
        examples[place] = counts[category]
        counts[category] += 1
    return examples
