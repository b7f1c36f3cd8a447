"""The shapes of an answer. A kind is one module here and one widget on the task page."""

from typing import TYPE_CHECKING

from ccf.registry import Registry

if TYPE_CHECKING:
    from ccf.kinds.base import Kind

# What a question can be.
QUESTION_KINDS = {
    "choice": "ccf.kinds.choice:choice",
    "multi": "ccf.kinds.multi:multi",
    "spans": "ccf.kinds.spans:spans",
}
# Segmentation is learnt from files, and never put to workers.
KINDS: "Registry[Kind]" = Registry("kind", QUESTION_KINDS | {"words": "ccf.kinds.words:words"})
