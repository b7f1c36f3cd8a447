"""The CPU time of one round on a large pool: train, score every item, pick a batch. Beside small-text, if installed.

The pool's texts each join halves of two texts of the set. Features are computed beforehand for all: CCF reads its own
from disk, a chunk at a time, and small-text holds its own in memory.

python benchmarks/pool.py FOLDER [--sizes 100000 1000000]
"""

import argparse
import resource
from collections import Counter
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
from labelled import Labelled, load
from scipy.sparse import csr_matrix, vstack
from sklearn.feature_extraction.text import TfidfVectorizer
from threadpoolctl import threadpool_limits

from ccf.estimates import Document
from ccf.learners.selection import OVERSAMPLE, margin, pick_batch
from ccf.learners.storage import load_features, save_features
from ccf.learners.training import train

LABELLED = 1000
BATCH = 100
CHUNK = 5000
REPEATS = 5


def spliced(data: Labelled, count: int) -> list[Document]:
    texts = [document.text.split() for document in data.documents]
    pairs = np.random.default_rng(0).integers(len(texts), size=(count, 2)).tolist()
    halves = [(" ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])) for words in texts]
    return [Document(f"{halves[one][0]} {halves[other][1]}") for one, other in pairs]


def cache_features(data: Labelled, pool: list[Document], folder: Path) -> list[Path]:
    files = {start: folder / str(start) for start in range(0, len(pool), CHUNK)}
    for start, path in files.items():
        with path.open("wb") as file:
            save_features(data.learner.encode(pool[start : start + CHUNK]), file)
    return list(files.values())


def ccf_round(data: Labelled, rows: np.ndarray, pool: list[Document], files: list[Path]) -> Callable[[], object]:
    examples, values = data.learner.encode([data.documents[row] for row in rows]), data.truth[rows].tolist()

    def run() -> list[int]:
        train(data.learner, examples, values, np.ones(len(rows)))
        doubts, categories = [], []
        for path in files:
            estimates = data.learner.predict(load_features(path))
            doubts.append(margin(estimates, np.random.default_rng(0)))
            categories += estimates.categories
        doubt = np.concatenate(doubts)
        top = np.argpartition(-doubt, OVERSAMPLE * BATCH)[: OVERSAMPLE * BATCH]
        return pick_batch([pool[i] for i in top], doubt[top], [categories[i] for i in top], BATCH, Counter(values))

    return run


def small_text_round(features: csr_matrix, values: np.ndarray) -> Callable[[], object]:
    """The labelled items are the first rows."""
    import small_text

    labels, codes = np.unique(values, return_inverse=True)
    targets = np.append(codes, np.full(features.shape[0] - len(codes), small_text.LABEL_UNLABELED))
    dataset = small_text.SklearnDataset(features, targets, target_labels=np.arange(len(labels)))
    factory = small_text.SklearnClassifierFactory(small_text.ConfidenceEnhancedLinearSVC(), len(labels))

    def run() -> np.ndarray:
        learner = small_text.PoolBasedActiveLearner(factory, small_text.BreakingTies(), dataset)
        learner.initialize_data(np.arange(len(codes)), codes)
        return learner.query(BATCH)

    return run


def compare(data: Labelled, rows: np.ndarray, pool: list[Document], files: list[Path], ours: float) -> None:
    examples = [data.documents[row] for row in rows]
    same = csr_matrix(vstack([data.learner.encode(examples), *map(load_features, files)]))
    words = TfidfVectorizer(ngram_range=(1, 2)).fit_transform(document.text for document in examples + pool)
    for name, features in (("the same features", same[:, np.unique(same.indices)]), ("word TF-IDF", words)):
        theirs = seconds(small_text_round(features, data.truth[rows]))
        per_item = features.nnz / features.shape[0]
        print(f"  small-text on {name} ({per_item:.0f} an item): {theirs:.2f} s, {theirs / ours:.1f} times CCF's")


def seconds(run: Callable[[], object]) -> float:
    """The least CPU time of a few runs."""
    times = []
    for _ in range(REPEATS):
        start = process_time()
        run()
        times.append(process_time() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    args = parser.parse_args()

    data = load(args.folder)
    rows = np.random.default_rng(0).permutation(data.train)[:LABELLED]
    with TemporaryDirectory() as folder:
        pool, start = spliced(data, max(args.sizes)), process_time()
        files = cache_features(data, pool, Path(folder))
        stored = sum(path.stat().st_size for path in files)
        print(f"Features, once: {len(pool) / (process_time() - start):,.0f} items a second, {stored / 1e6:,.0f} MB")
        ours = {}
        for size in sorted(args.sizes):
            ours[size] = seconds(ccf_round(data, rows, pool, files[: size // CHUNK]))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            print(f"A round on {size:,} items: {ours[size]:.2f} s; peak memory {peak:.2f} GB", flush=True)
        if find_spec("small_text"):  # last, so that its memory is not counted above
            size = min(ours)
            print(f"On {size:,} items:")
            compare(data, rows, pool[:size], files[: size // CHUNK], ours[size])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
