"""The methods that suit each shape of value. The first of each is its default."""

from ccf.inference.base import Method
from ccf.registry import Registry

_VOTES = {"paper": "ccf.inference.votes:paper", "majority": "ccf.inference.votes:majority"}

FOR_LABELS: Registry[Method] = Registry("method", {"auto": "ccf.inference.labels:default"} | _VOTES)
FOR_LABEL_SETS: Registry[Method] = Registry("method", _VOTES)
FOR_SPANS: Registry[Method] = Registry("method", _VOTES)
