"""Models that learn a question's answers from text."""

from typing import TYPE_CHECKING

from ccf.registry import Registry

if TYPE_CHECKING:
    from ccf.learners.base import Learner

LEARNERS: "Registry[type[Learner]]" = Registry(
    "model",
    {
        "linear": "ccf.learners.linear:Linear",
        "knn": "ccf.learners.knn:Knn",
        "crf": "ccf.learners.crf:Crf",
        "hmm": "ccf.learners.hmm:Hmm",
        "transformer": "ccf.learners.transformer:Transformer",
    },
)
