from pathlib import Path

from ccf.formats.reading import read_lines


def read_words(path: Path, encoding: str | None = None) -> list[str]:
    """A word list has one word or name on each line."""
    return list(dict.fromkeys(word for line in read_lines(path, encoding) if (word := line.strip())))
