from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Generic, TypeVar

from ccf.errors import unknown

T = TypeVar("T")


class Registry(Generic[T]):
    """Members by name, imported on first use so that a command loads only the libraries it needs."""

    def __init__(self, what: str, paths: dict[str, str]) -> None:
        self.what = what
        self.paths = paths
        self._loaded: dict[str, T] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __contains__(self, name: object) -> bool:
        return name in self.paths

    def __getitem__(self, name: str) -> T:
        if name not in self.paths:
            raise unknown(self.what, name, self.paths)
        if name not in self._loaded:
            self._loaded[name] = resolve_name(self.paths[name])
        return self._loaded[name]
