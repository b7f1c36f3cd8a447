"""Joins the public corpus's poet.tang.*.json files into one file that `ccf import` reads."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from ccf.formats.writing import write_rows


def poems(files: list[Path]) -> Iterator[list[str]]:
    for file in files:
        for number, poem in enumerate(json.loads(file.read_bytes())):
            if text := "".join(poem["paragraphs"]).strip():  # some poems survive as a title alone
                yield [f"{file.stem}-{number}", poem["title"], poem["author"], text]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a clone of chinese-poetry")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    if not (found := sorted(arguments.corpus.rglob("poet.tang.*.json"))):
        parser.error(f"{arguments.corpus} holds no poet.tang.*.json")
    write_rows(arguments.output, ["id", "title", "author", "text"], poems(found))
