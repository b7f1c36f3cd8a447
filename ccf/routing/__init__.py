"""Who answers what, and when a task has had enough answers."""

from typing import TYPE_CHECKING

from ccf.registry import Registry

if TYPE_CHECKING:
    from ccf.routing.base import Policy

# The first is the default.
POLICIES: "Registry[type[Policy]]" = Registry(
    "policy",
    {
        "adaptive": "ccf.routing.adaptive:AdaptivePolicy",
        "paper": "ccf.routing.paper:PaperPolicy",
        "majority": "ccf.routing.paper:MajorityPolicy",
    },
)
