from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

MOST_LISTED = 12


class InputError(ValueError):
    """Something that the user gave cannot be used. The message is written for them."""


@contextmanager
def located(where: str) -> Iterator[None]:
    """Prefixes the message of any `InputError` with the place that it concerns."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def unknown(what: str, name: str, known: Collection[str]) -> InputError:
    names = list(known)
    if len(names) > MOST_LISTED:
        nearest = get_close_matches(name, names, n=3, cutoff=0)
        return InputError(f"unknown {what} {name!r}; the nearest are {', '.join(nearest)}")
    return InputError(f"unknown {what} {name!r}; " + (f"expected {', '.join(names)}" if names else "there is none"))


class Conflict(InputError):
    """The request is well formed, but what has happened since rules it out."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
