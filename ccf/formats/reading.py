"""The one reader behind every command: CSV, TSV or JSON Lines, by the file's extension."""

import codecs
import csv
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, dropwhile
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from ccf.errors import InputError, located
from ccf.estimates import Document
from ccf.formats.formulas import unguard

LONGEST_LINE = 16_000_000  # characters
csv.field_size_limit(LONGEST_LINE)

# PostgreSQL cannot store a NUL, and no encoding can store half of a surrogate pair.
_UNSTORABLE_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Row(NamedTuple):
    file: str
    line: int
    cells: dict[str, Any]

    @property
    def where(self) -> str:
        return f"{self.file}, line {self.line}"

    @property
    def is_table(self) -> bool:
        return self.file.lower().endswith((".csv", ".tsv"))

    def column(self, name: str) -> str | None:
        """The file's own spelling of a column, which may differ from `name` in letter case."""
        if name in self.cells:
            return name
        return next((column for column in self.cells if column.casefold() == name.strip().casefold()), None)

    def value(self, name: str) -> Any:
        if (column := self.column(name)) is None:
            advice = "; the header must be the first row, with no title above it" * self.is_table
            found = ", ".join(map(repr, self.cells))
            raise InputError(f"{self.where}: there is no column {name!r}, only {found:.400}{advice}")
        return self.cells[column]

    def string(self, name: str) -> str:
        """A cell that must hold some text. A JSON number counts as its digits."""
        value = self.value(name)
        if isinstance(value, list | dict):
            raise InputError(f"{self.where}: the column {name!r} must hold text, not {json.dumps(value):.60}")
        if is_blank(value):
            raise InputError(f"{self.where}: the column {name!r} is empty")
        return as_text(value)

    def optional(self, name: str) -> str:
        column = self.column(name)
        return "" if column is None else as_text(self.cells[column])

    def document(self, text: str = "text") -> Document:
        return Document(self.string(text), self.optional("title"))


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def read_rows(path: Path, encoding: str | None = None) -> Iterator[Row]:
    """Streams a file's rows, less the empty ones. A file with no row is an error."""
    if (read := READERS.get(path.suffix.lower())) is None:
        raise InputError(f"{path.name}: the name must end in one of {', '.join(READERS)}")
    found = False
    for line, cells in read(read_lines(path, encoding), path.name):
        found = True
        yield Row(path.name, line, cells)
    if not found:
        raise InputError(f"{path.name}: the file has no rows")


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Streams a text file's lines with their ends. It is UTF-8 unless another encoding is named."""
    encoding = encoding or "utf-8"
    advice = "save it as UTF-8, or name its encoding, as in --encoding gb18030, cp1252 or utf-16"
    try:
        with path.open(encoding=codecs.lookup(encoding).name, newline="") as file:
            for number, line in enumerate(_bounded(file), 1):
                if len(line) > LONGEST_LINE:
                    raise InputError(f"{path.name}, line {number}: longer than {LONGEST_LINE:,} characters, the limit")
                if UNSTORABLE.search(line):
                    raise InputError(f"{path.name}, line {number}: a NUL or lone surrogate cannot be stored; {advice}")
                yield line.removeprefix("\ufeff") if number == 1 else line
    except UnicodeError:
        raise InputError(f"{path.name}: the file is not in the encoding {encoding}; {advice}") from None
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None


def _bounded(file: TextIO) -> Iterator[str]:
    return iter(lambda: file.readline(LONGEST_LINE + 1), "")


def _read_table(lines: Iterator[str], name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    skipped, first = next(dropwhile(lambda pair: not pair[1].strip(",;\t\r\n "), enumerate(lines)), (0, ""))
    if re.fullmatch(r"sep=.\s*", first):  # a hint for Excel
        skipped, first = skipped + 1, next(lines, "")
    delimiter, spaced = _dialect(first, name)
    reader = csv.reader(chain([first], lines), delimiter=delimiter, skipinitialspace=spaced, strict=True)
    line = skipped + 1
    try:
        with located(f"{name}, line {line}"):
            header = _column_names(next(reader, []))
        width, all_named = len(header), all(header)
        line = skipped + reader.line_num + 1
        # Only in a table that CCF wrote is an apostrophe before a formula sure to be no part of the text.
        is_ours = any(column.endswith("confidence") for column in header) or {"worker", "blocked"} <= set(header)
        header = list(map(unguard, header)) if is_ours else header
        for cells in reader:
            if is_ours:
                cells = list(map(unguard, cells))
            elif delimiter == "\t" and skipped + reader.line_num > line:
                _refuse_swallowed_rows(cells, width, f"{name}, line {line}")
            if len(cells) == width and all_named and cells[0].strip():
                yield line, dict(zip(header, cells, strict=True))
            elif any(map(str.strip, cells)):
                yield line, _fit_to_header(cells, header, f"{name}, line {line}", delimiter)
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {line}: broken quoting ({error}); inside a quoted cell, a quote is written twice"
        ) from None


def _dialect(header: str, name: str) -> tuple[str, bool]:
    """The separator, and whether a space follows it. From the header alone, since texts are full of commas."""
    if name.lower().endswith(".tsv") and ("\t" in header or "," not in header):
        return "\t", False
    splits = {delimiter: next(csv.reader([header], delimiter=delimiter), []) for delimiter in "\t;,|"}
    delimiter = max(splits, key=lambda delimiter: len(splits[delimiter]))
    if len(splits[delimiter]) < 2:
        return ",", False
    return delimiter, all(cell.startswith(" ") for cell in splits[delimiter][1:])


def _refuse_swallowed_rows(cells: list[str], width: int, where: str) -> None:
    """Many TSV files quote nothing, so a text that opens with a quote would run on into the next rows."""
    if width > 1 and all(line.count("\t") == width - 1 for line in "\t".join(cells).splitlines() if line):
        raise InputError(
            f"{where}: a text opens with a quote that closes only in a later row; "
            "save the file from a spreadsheet, which quotes such texts, or as JSON Lines"
        )


def _fit_to_header(cells: list[str], header: list[str], where: str, delimiter: str) -> dict[str, str]:
    """Spreadsheets drop empty cells from a row's end, and add empty columns; neither loses anything."""
    row = dict.fromkeys(filter(None, header), "")
    for position, cell in enumerate(cells):
        if position < len(header) and header[position]:
            row[header[position]] = cell
        elif position < len(header) and cell.strip():
            row[f"column {position + 1}"] = cell
        elif cell.strip():
            raise InputError(
                f"{where}: {len(cells)} cells, but the header has {len(header)}; "
                f"the header must be the first row, and a cell with {delimiter!r} in it must be quoted"
            )
    return row


def _column_names(header: Iterable[str]) -> list[str]:
    names = [name.strip() for name in header]
    for name, count in Counter(names).items():
        if name and count > 1:
            raise InputError(f"the column {name!r} appears {count} times")
    return names


def _read_json_lines(lines: Iterator[str], name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        where = f"{name}, line {number}"
        if line.lstrip().startswith("["):
            raise InputError(f"{where}: this is a JSON list; JSON Lines has one object on each line, and no brackets")
        try:
            cells = _DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{where}: not a JSON object on one line ({getattr(error, 'msg', error)})") from None
        if not isinstance(cells, dict):
            raise InputError(f'{where}: expected an object such as {{"text": "..."}}')
        if _UNSTORABLE_ESCAPE.search(line) and not is_storable(cells):
            raise InputError(f"{where}: a NUL character (\\u0000) or half of a surrogate pair cannot be stored")
        yield number, cells


def is_storable(value: object) -> bool:
    if isinstance(value, dict):
        return all(map(is_storable, chain(value, value.values())))
    if isinstance(value, list):
        return all(map(is_storable, value))
    if isinstance(value, float):
        return isfinite(value)
    return not (isinstance(value, str) and UNSTORABLE.search(value))


# Data frames write a missing value as NaN, which is not JSON and which no database column takes.
_DECODER = json.JSONDecoder(
    strict=False,
    parse_constant=lambda name: None if name == "NaN" else name,
    parse_float=lambda digits: number if isfinite(number := float(digits)) else digits,
)

READERS: dict[str, Callable[[Iterator[str], str], Iterator[tuple[int, dict[str, Any]]]]] = {
    ".csv": _read_table,
    ".tsv": _read_table,
    ".jsonl": _read_json_lines,
    ".ndjson": _read_json_lines,
}
