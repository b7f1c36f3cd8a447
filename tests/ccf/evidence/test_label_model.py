import numpy as np

from ccf.evidence.label_model import Items, corrected, weights_from_agreement

COUNT, LABELS = 600, 3
ITEMS = Items(np.full(COUNT, LABELS))
TRUTH = np.random.default_rng(0).integers(LABELS, size=COUNT)


def votes(*accuracies):
    rng = np.random.default_rng(1)
    wrong = (TRUTH + rng.integers(1, LABELS, (len(accuracies), COUNT))) % LABELS
    given = np.where(rng.random(wrong.shape) < np.array(accuracies)[:, None], TRUTH, wrong)
    return np.eye(LABELS)[given].reshape(len(accuracies), -1).T


def test_agreement_alone_puts_functions_in_the_order_of_their_accuracy():
    weights = weights_from_agreement(votes(0.35, 0.6, 0.9, 0.75, 0.5), ITEMS)
    assert np.argsort(weights).tolist() == [0, 4, 1, 3, 2]


def test_a_function_that_nobody_can_vouch_for_still_counts():
    assert (weights_from_agreement(np.c_[votes(0.9), np.zeros(COUNT * LABELS)], ITEMS) > 1).all()


def test_verdicts_overrule_functions_that_only_copy_each_other():
    cast = votes(0.4, 0.95)[:, [0, 0, 0, 1]]
    agreed = weights_from_agreement(cast, ITEMS)
    verdicts = np.eye(LABELS)[TRUTH[:60]].ravel()
    taught = corrected(agreed, np.full(4, 1.5), cast[: 60 * LABELS], Items(np.full(60, LABELS)), verdicts)
    before, after = (
        ((cast @ weights).reshape(-1, LABELS).argmax(axis=1) == TRUTH).mean() for weights in (agreed, taught)
    )
    assert before < 0.5 < 0.9 < after
