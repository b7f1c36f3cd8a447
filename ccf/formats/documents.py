"""Whole files as items: a text file, a PDF, or a folder or a zip of them."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path, PurePath, PurePosixPath
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from threading import Lock
from zipfile import BadZipFile, ZipFile

from ccf.errors import InputError, located
from ccf.formats.reading import LONGEST_LINE, READERS, UNSTORABLE, Row, read_lines, read_rows

PAGE_BREAK = "\f"
DOCUMENT_SUFFIXES = (".txt", ".pdf")
SUFFIXES = (*READERS, *DOCUMENT_SUFFIXES, ".zip")
LONGEST_DOCUMENT = LONGEST_LINE  # characters, as in a table's cell
MOST_ZIPPED_FILES = 10_000
MOST_UNPACKED_BYTES = 2_000_000_000

# PDFium must never run in two threads at once, even on different files.
_PDFIUM = Lock()


class FileRow(Row):
    """A row that is a whole file, and so has no line to point to."""

    @property
    def where(self) -> str:
        return self.file


def read_documents(path: Path, encoding: str | None = None) -> Iterator[Row]:
    """A row for each document, with its relative file name as `id`, and its `text`. A table gives its own rows."""
    if path.is_dir():
        files = {file.relative_to(path).as_posix(): file for file in path.rglob("*") if file.is_file()}
        for name in _documents_among(files, path):
            yield _row(files[name], name, encoding)
    elif path.suffix.lower() == ".zip":
        yield from _read_zip(path, encoding)
    elif path.suffix.lower() in DOCUMENT_SUFFIXES:
        yield _row(path, path.name, encoding)
    elif path.suffix.lower() in READERS:
        yield from read_rows(path, encoding)
    else:
        raise InputError(f"{path.name}: the name must end in one of {', '.join(SUFFIXES)}")


def page_of(text: str, offset: int) -> int | None:
    """Counted from 1. None for a text that has no pages."""
    return text.count(PAGE_BREAK, 0, offset) + 1 if PAGE_BREAK in text else None


def _documents_among(names: Iterable[str], source: Path) -> list[str]:
    def is_wanted(name: PurePath) -> bool:
        hidden = any(part.startswith(".") or part == "__MACOSX" for part in name.parts)
        return name.suffix.lower() in DOCUMENT_SUFFIXES and not hidden

    if not (wanted := sorted(name for name in names if is_wanted(PurePosixPath(name)))):
        raise InputError(f"{source.name}: it holds no {' or '.join(DOCUMENT_SUFFIXES)} file")
    return wanted


def _read_zip(path: Path, encoding: str | None) -> Iterator[Row]:
    try:
        with ZipFile(path) as archive, TemporaryDirectory() as folder:
            members = {member.filename: member for member in archive.infolist() if not member.is_dir()}
            names = _documents_among(members, path)
            with located(path.name):
                if len(names) > MOST_ZIPPED_FILES:
                    raise InputError(f"{len(names):,} documents are more than the limit of {MOST_ZIPPED_FILES:,}")
                # zipfile stops at a member's stated size, so a false one cannot get round this.
                if sum(members[name].file_size for name in names) > MOST_UNPACKED_BYTES:
                    raise InputError(f"it unpacks to more than the limit of {MOST_UNPACKED_BYTES:,} bytes")
                if any(members[name].flag_bits & 1 for name in names):
                    raise InputError("the zip is encrypted; pack it again without a password")
            for name in names:
                unpacked = Path(folder, PurePosixPath(name).name)
                with archive.open(name) as packed, unpacked.open("wb") as file:
                    copyfileobj(packed, file)
                yield _row(unpacked, name, encoding)
                unpacked.unlink()
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
        raise InputError(f"{path.name}: this is not a zip, or it is damaged ({error})") from None


def _row(path: Path, name: str, encoding: str | None) -> Row:
    with located(name):
        pieces = _pages(path) if path.suffix.lower() == ".pdf" else None
    text, length = [], 0
    for piece in pieces or read_lines(path, encoding):
        text.append(piece)
        if (length := length + len(piece)) > LONGEST_DOCUMENT:
            raise InputError(f"{name}: longer than {LONGEST_DOCUMENT:,} characters, the limit")
    if not any(map(str.strip, text)):
        raise InputError(f"{name}: the file is empty")
    name = UNSTORABLE.sub("\ufffd", name)
    return FileRow(name, 1, {"id": name, "text": "".join(text)})


def _pages(path: Path) -> list[str]:
    """Each ends in a page break, the last one too, so that a PDF of one page still knows its page."""
    import pypdfium2 as pdfium

    try:
        with _PDFIUM, closing(pdfium.PdfDocument(path)) as pdf:
            pages = []
            for page in pdf:
                with closing(page):
                    pages.append(page.get_textpage().get_text_range())
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError("the PDF is encrypted; save a copy without its password") from None
        raise InputError("this is not a PDF, or it is damaged") from None
    if not any(map(str.strip, pages)):
        raise InputError("the PDF has no text layer, so it is probably a scan; run OCR on it first, as with OCRmyPDF")
    # PDFium puts U+FFFE for a hyphen that breaks a word at the end of a line.
    tidy = str.maketrans({"\r": None, "\ufffe": None, PAGE_BREAK: "\n"})
    return [UNSTORABLE.sub("", page).translate(tidy) + PAGE_BREAK for page in pages]
