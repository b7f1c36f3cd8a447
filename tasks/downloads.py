from tempfile import TemporaryFile

from django.http import FileResponse

from ccf.errors import unknown
from tasks.exporting import FORMATS, export
from tasks.models import Project

TYPES = {"csv": "text/csv", "tsv": "text/tab-separated-values", "jsonl": "application/x-ndjson"}


def download(project: Project, format: str, *, answers: bool, question: str | None) -> FileResponse:
    """Written whole before it is sent: an error halfway would otherwise leave a short file that looks complete."""
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    file.writelines(piece.encode() for piece in export(project, format, answers=answers, question=question))
    file.seek(0)
    name = f"{project.name}{'-answers' * answers}.{format}"
    return FileResponse(
        file, as_attachment=True, filename=name, content_type=f"{TYPES.get(format, 'text/plain')}; charset=utf-8"
    )
