"""Real PDFs for tests."""

from pathlib import Path
from textwrap import fill

from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure


def make_pdf(path: Path, pages: list[str]) -> Path:
    """Writes a page for each text, with its lines wrapped. An empty text gives a picture, as a scanner would."""
    with rc_context({"pdf.fonttype": 42, "text.parse_math": False}), PdfPages(path) as pdf:
        for text in pages:
            page = Figure(figsize=(8.3, 11.7))
            if text:
                page.text(0.1, 0.9, "\n".join(fill(line, 90) for line in text.splitlines()), size=9, va="top")
            else:
                page.figimage([[0, 1], [1, 0]])
            pdf.savefig(page)
    return path
