"""How often a certificate's promise is broken, and how much it accepts beside an oracle's threshold.

A model is trained on part of each set. All the other items are the population: a trial draws its audit samples from
them, and its promise is broken if the accepted ones are less precise than promised. A trial takes a look at each
model in turn, and counts as broken if any look is.

python benchmarks/certification.py FOLDER... [--precision 0.95] [--trials 200] [--audit 500]
"""

import argparse
from pathlib import Path

import numpy as np
from labelled import load

from ccf.learners.certification import audit_size, certify

TRAINED = (0.2, 0.35, 0.5)  # the share of the set that the model of each look has learnt from


def oracle_share(confidence: np.ndarray, right: np.ndarray, precision: float) -> float:
    counts = np.arange(1, len(right) + 1)
    return counts[right[np.argsort(-confidence)].cumsum() >= precision * counts].max(initial=0) / len(right)


def measure(folder: Path, precision: float, trials: int, size: int) -> None:
    data = load(folder)
    features = data.learner.encode(data.documents)
    order = np.random.default_rng(0).permutation(len(data.truth))
    population = order[round(max(TRAINED) * len(order)) :]
    broken = np.zeros(trials, dtype=bool)
    print(f"{folder.name}: {len(population)} items, audits of {size}, precision {precision}")
    for look, trained in enumerate(TRAINED, 1):
        rows = order[: round(trained * len(order))]
        data.learner.fit(features[rows], data.truth[rows], np.ones(len(rows)))
        estimates = data.learner.predict(features[population])
        confidence, right = estimates.confidence, estimates.values == data.truth[population]
        shares = np.zeros(trials)
        for trial in range(trials):
            audit = np.random.default_rng([trial, look]).integers(len(right), size=size)
            threshold = certify(confidence[audit], right[audit], precision, look).threshold
            if threshold is not None:
                accepted = confidence >= threshold
                shares[trial] = accepted.mean()
                broken[trial] |= right[accepted].mean() < precision
        print(
            f"  look {look}, {len(rows)} examples, accuracy {right.mean():.3f}: certified in {(shares > 0).mean():.0%}"
            f" of trials, accepts {shares.mean():.1%}, the oracle {oracle_share(confidence, right, precision):.1%}"
        )
    print(f"  the promise was broken in {broken.sum()} of {trials} trials", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--precision", type=float, default=0.95)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--audit", type=int, help="items in each audit sample; CCF's own choice by default")
    args = parser.parse_args()
    for folder in args.folders:
        measure(folder, args.precision, args.trials, args.audit or audit_size(args.precision))


if __name__ == "__main__":
    main()
