from random import Random

import pytest

from ccf.estimates import Document

FILLERS = [
    "The supplier delivers the goods to the warehouse on the first working day of every calendar month.",
    "Each party keeps the other's prices and customer lists secret, both during the term and afterwards.",
    "Notices are given in writing, and are sent to the registered office of the party that they concern.",
    "The customer inspects every delivery on its arrival, and reports any damage within three working days.",
    "A court order to disclose a secret is no breach, if the other party is warned as soon as possible.",
]
CLAUSES = {
    "court": "Any dispute between the parties goes before the judges of the district court, sitting in public.",
    "arbitration": "Any dispute between the parties goes before a single arbitrator, whose award is final and private.",
}


@pytest.fixture(scope="session")
def contracts():
    """Made-up documents and their evidence. Every third has none, and all have a decoy that mentions a court."""
    rng, documents, values = Random(0), [], []
    for number in range(36):
        label = [*CLAUSES, None][number % 3]
        lines = [*FILLERS, CLAUSES[label]] if label else list(FILLERS)
        text = "\n".join(rng.sample(lines, len(lines)))
        documents.append(Document(text))
        values.append([[start := text.index(CLAUSES[label]), start + len(CLAUSES[label]), label]] if label else [])
    return documents, values
