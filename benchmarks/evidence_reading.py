"""Question answering on a few retrieved passages, beside the same models reading the whole document.

python benchmarks/evidence_reading.py FOLDER    # as for evidence.py; it asks only the questions that have evidence
"""

import argparse
from collections import defaultdict
from itertools import product
from pathlib import Path
from time import process_time

import numpy as np
from evidence import Collection, shows

from ccf.evidence import networks
from ccf.evidence.base import Inquiry, make_function
from ccf.evidence.passages import Vocabulary, passages_of

FUNCTIONS = ["qa-nli", "qa-similarity"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--documents", type=int, default=3)
    parser.add_argument("--quick", action="store_true", help="leave out the whole documents, which take minutes")
    args = parser.parse_args()

    data = Collection.read(args.folder)
    corpus = {id: passages_of(document.text) for id, document in data.documents.items()}
    vocabulary = Vocabulary.of(list(corpus.values()))
    # Those of about the mean length, since the saving grows with a document's.
    mean = np.mean([len(passages.text) for passages in corpus.values()])
    typical = sorted(corpus, key=lambda id: abs(len(corpus[id].text) - mean))[: args.documents]
    for variable in ("CCF_QA_MODEL", "CCF_NLI_MODEL", "CCF_SIMILARITY_MODEL"):
        networks.network(variable)

    found = defaultdict(list)
    for id, whole in product(typical, [False] if args.quick else [False, True]):
        passages = corpus[id]
        for name, truth in data.truth[id].items():
            functions = [make_function(one, Inquiry(**data.questions[name].options().evidence)) for one in FUNCTIONS]
            for function in functions if whole else ():
                function.retrieved = len(passages)
            networks.entailment.cache_clear()
            networks.embed.cache_clear()
            # The reading is done once and cached, and charged to both functions.
            started = process_time()
            for question in functions[0].inquiry.questions:
                functions[0].read(question, passages, functions[0].retrieve(passages, vocabulary))
            reading = process_time() - started
            for title, function in zip(FUNCTIONS, functions, strict=True):
                started = process_time()
                proposals = function.top(passages, vocabulary)
                seconds = reading + process_time() - started
                hits = [shows(*passages.spans[passages.showing(one.start, one.end)[0]], truth) for one in proposals]
                found[title, whole].append([seconds, any(hits[:1]), any(hits[:3])])

    print("| Function | Reads | Questions | CPU s a question | First | First three |\n|---|---|---|---|---|---|")
    for (title, whole), rows in sorted(found.items()):
        figures = " | ".join(f"{figure:.2f}" for figure in np.mean(rows, axis=0))
        print(f"| `{title}` | {'everything' if whole else 'retrieved passages'} | {len(rows)} | {figures} |")


if __name__ == "__main__":
    main()
