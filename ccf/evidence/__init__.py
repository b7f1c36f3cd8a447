"""Labelling functions, which propose evidence in long documents, and the ranking of what they propose."""

import os
from typing import TYPE_CHECKING

from ccf.learners import plug_ins
from ccf.registry import Registry

if TYPE_CHECKING:
    from ccf.evidence.base import LabellingFunction

BUILT_IN = {
    "keywords": "ccf.evidence.lexical:Keywords",
    "patterns": "ccf.evidence.lexical:Patterns",
    "bm25": "ccf.evidence.lexical:Bm25",
    "learnt": "ccf.evidence.learnt:Learnt",
    "similarity": "ccf.evidence.neural:Similarity",
    "classifier": "ccf.evidence.neural:Classifier",
    "qa-nli": "ccf.evidence.neural:AnswerThenInfer",
    "qa-similarity": "ccf.evidence.neural:AnswerThenCompare",
    "layout-qa": "ccf.evidence.neural:AnswerOnPage",
}
DEFAULT_FUNCTIONS = ["keywords", "patterns", "bm25", "learnt"]

FUNCTIONS: "Registry[type[LabellingFunction]]" = Registry(
    "labelling function", BUILT_IN | plug_ins(os.environ.get("CCF_FUNCTIONS", ""), "CCF_FUNCTIONS", BUILT_IN)
)
