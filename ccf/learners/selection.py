"""Which items people should see next."""

from collections.abc import Callable, Sequence

import numpy as np

from ccf.estimates import Document, Estimates, Floats


def least_confidence(estimates: Estimates, rng: np.random.Generator) -> Floats:
    return 1 - estimates.confidence


# Each gives every item its doubt; the higher, the sooner people see it. The first is the default.
SELECTIONS: dict[str, Callable[[Estimates, np.random.Generator], Floats]] = {"least-confidence": least_confidence}

# A batch is picked from this many times its size of the most doubtful items.
OVERSAMPLE = 4


def pick_batch(documents: Sequence[Document], doubt: Floats, categories: Sequence[str], count: int) -> list[int]:
    """The indices of `count` candidates (or of all, if they are fewer), the most wanted first."""
    return np.argsort(-doubt, kind="stable")[:count].tolist()


def varied_sample(documents: Sequence[Document], count: int, seed: int = 0) -> list[int]:
    """The indices of `count` documents (or of all), for a question that has no model yet."""
    return np.random.default_rng(seed).permutation(len(documents))[:count].tolist()
