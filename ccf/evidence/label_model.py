"""How much each labelling function's vote counts: from their agreement at first, and then from people's verdicts.

Every item has options, such as a text's labels or a document's passages. An option's log-odds is the weighted sum of
its votes. As in Active WeaSuL (Biegel et al. 2021), verdicts pull the weights away from those that agreement gave.
"""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import logit

from ccf.estimates import Floats
from ccf.evidence.passages import Sparse
from ccf.text.tokens import Ints

USUAL_ACCURACY = 0.7  # of a function that no other can vouch for
USUAL_WEIGHT = 50  # how many overlaps it takes to move a function half way from there
LEAST_WEIGHT = 0.1  # whoever wrote a function meant its vote to count in favour
PASSES = 3
MOST_STEPS = 60


class Items:
    """Rows of options, one item after another. Every item has at least one."""

    def __init__(self, sizes: Ints) -> None:
        self.sizes = sizes
        self.firsts = sizes.cumsum() - sizes

    @cached_property
    def owners(self) -> Ints:
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.firsts)

    def highest(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.firsts)

    def picks(self, votes: Floats) -> Floats:
        """Each column's favourite options, which share a vote of 1. It has none where it abstains."""
        best = ((votes == self.highest(votes)[self.owners]) & (votes > 0)).astype(float)
        return best / np.maximum(self.sums(best), 1)[self.owners]

    def log_chances(self, logits: Floats) -> Floats:
        shifted = logits - self.highest(logits)[self.owners]
        return shifted - np.log(self.sums(np.exp(shifted)))[self.owners]

    def chances(self, logits: Floats) -> Floats:
        return np.exp(self.log_chances(logits))


def weights_from_agreement(votes: Floats, items: Items) -> Floats:
    """A weight for each column of votes, from how often its favourite option is also the other functions'."""
    picks, rivals = items.picks(votes), max(items.sizes.mean() - 1, 1)
    weights = np.ones(votes.shape[1])
    for _ in range(PASSES):
        others = items.picks((votes @ weights)[:, None] - votes * weights - 1e-9)
        overlaps = (items.sums(picks) * items.sums(others)).sum(axis=0)
        hits = (picks * others).sum(axis=0)
        accuracy = (hits + USUAL_WEIGHT * USUAL_ACCURACY) / (overlaps + USUAL_WEIGHT)
        weights = np.maximum(logit(accuracy) + np.log(rivals), LEAST_WEIGHT)
    return weights


def corrected(usual: Floats, spreads: Floats, clues: Floats | Sparse, items: Items, verdicts: Floats) -> Floats:
    """The likeliest weights of the clues, under a normal prior around the usual ones.

    An item's verdicts are above 0 at its right options, and add up to how much the item counts.
    """
    clues = sparse.csr_array(clues)
    used = np.flatnonzero(np.bincount(clues.indices, minlength=len(usual)))
    start, scaled = clues @ usual, clues[:, used] @ sparse.diags_array(spreads[used])
    transposed, counts = scaled.T, items.sums(verdicts)[items.owners]

    def loss(shift: Floats) -> tuple[float, Floats]:
        logs = items.log_chances(start + scaled @ shift)
        return float(shift @ shift / 2 - verdicts @ logs), shift + transposed @ (counts * np.exp(logs) - verdicts)

    weights = usual.copy()
    if len(used):
        options = {"maxiter": MOST_STEPS, "maxcor": 5, "ftol": 1e-5}
        weights[used] += (
            spreads[used] * minimize(loss, np.zeros(len(used)), jac=True, method="L-BFGS-B", options=options).x
        )
    return weights
