"""Upload, preview, pick columns: the way in for a new project and for more items alike."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from itertools import islice
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify

from ccf.definition import ProjectDefinition, check_distinct, validate
from ccf.errors import InputError
from ccf.formats.documents import SUFFIXES, read_documents
from ccf.formats.reading import Row, as_text
from ccf.site.locks import writing
from ccf.site.tokens import new_token
from tasks import uploads
from tasks.access import Role, SignedIn, project_page, sentence
from tasks.importing import Imported, import_items
from tasks.models import Project
from tasks.pages.forms import NewQuestions, ProjectForm, reporting
from tasks.projects import create_project

PREVIEW_ROWS = 5
ENCODINGS = {
    "utf-8": "UTF-8 (most files)",
    "cp1252": "Western European (Windows-1252)",
    "gb18030": "Simplified Chinese (GBK, GB18030)",
    "cp950": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "utf-16": "UTF-16 (Excel's Unicode text)",
}


@dataclass
class Upload:
    stored: str
    name: str
    encoding: str
    preview: list[dict[str, str]]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.preview for column in row))

    def rows(self) -> Iterator[Row]:
        with uploads.kept_file(self.stored, self.name) as path:
            yield from read_documents(path, self.encoding)


class FileForm(forms.Form):
    file = forms.FileField(
        widget=forms.FileInput({"accept": ",".join(SUFFIXES)}),
        help_text="A table with a header and a text in each row (CSV, TSV, JSON Lines), or a zip of PDF or text files.",
    )
    encoding = forms.ChoiceField(choices=ENCODINGS, help_text="Change it only if the file is refused.")


class ColumnsForm(forms.Form):
    text = forms.ChoiceField(label="The texts are in")
    id = forms.ChoiceField(required=False, label="Their ids are in")
    gold = forms.BooleanField(
        required=False,
        label="This file holds right answers (gold)",
        help_text="They are in a column with a question's short name. Rows where it is empty are ordinary items.",
    )

    def __init__(self, upload: Upload, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        named = {column.casefold(): column for column in upload.columns}
        longest = max(upload.columns, key=lambda column: sum(len(row.get(column, "")) for row in upload.preview))
        choices = [(column, column) for column in upload.columns]
        self.fields["text"].choices = choices  # type: ignore[attr-defined]
        self.fields["id"].choices = choices if "id" in named else [("", "no column: make ids"), *choices]  # type: ignore[attr-defined]
        self.initial = {"text": named.get("text", longest), "id": named.get("id", "")} | dict(self.initial)

    def import_into(self, project: Project, upload: Upload, request: SignedIn) -> Imported:
        return import_items(project, upload.rows(), **self.cleaned_data, author=request.user)


def _upload(request: SignedIn) -> Upload | None:
    """Named in the address, so that two tabs do not import each other's files."""
    found = request.session.get(f"upload-{request.GET.get('upload')}")
    return found and Upload(*found)


def _choose_file(request: SignedIn, context: dict[str, Any]) -> HttpResponse:
    form = FileForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        file, key = form.cleaned_data["file"], new_token()[:12]
        with reporting(form):
            upload = Upload(uploads.keep(file), file.name, form.cleaned_data["encoding"], [])
            first = list(islice(upload.rows(), PREVIEW_ROWS))
            upload.preview = [{column: as_text(cell)[:160] for column, cell in row.cells.items()} for row in first]
            if not any(upload.preview):
                raise InputError(f"{file.name}: its first rows have no columns")
            request.session[f"upload-{key}"] = astuple(upload)
            return redirect(f"{request.path}?upload={key}" + "&gold" * ("gold" in request.GET))
    return render(request, "tasks/choose_file.html", context | {"form": form})


def _finish(request: SignedIn, project: Project, upload: Upload, report: Imported) -> HttpResponse:
    uploads.discard(upload.stored)
    del request.session[f"upload-{request.GET['upload']}"]
    messages.success(request, str(report))
    return redirect("overview", project.name)


def _preview(upload: Upload) -> dict[str, Any]:
    return {"upload": upload, "rows": [[row.get(column, "") for column in upload.columns] for row in upload.preview]}


@project_page(Role.OWNER)
def add_items(request: SignedIn, project: Project) -> HttpResponse:
    context = {"project": project, "heading": "Add gold" if "gold" in request.GET else "Add items"}
    if (upload := _upload(request)) is None:
        return _choose_file(request, context)
    columns = ColumnsForm(upload, request.POST or None, initial={"gold": "gold" in request.GET})
    if columns.is_valid():
        with reporting(columns):
            return _finish(request, project, upload, columns.import_into(project, upload, request))
    return render(request, "tasks/add_items.html", context | _preview(upload) | {"columns": columns})


@login_required
def new_project(request: SignedIn) -> HttpResponse:
    if not request.user.is_staff:
        raise PermissionDenied
    if (upload := _upload(request)) is None:
        return _choose_file(request, {"heading": "New project"})
    columns = ColumnsForm(upload, request.POST or None)
    about = ProjectForm(request.POST or None, initial={"title": upload.name.rsplit(".", 1)[0]})
    about.offer_columns([one for one in upload.columns if one not in (columns.initial["text"], columns.initial["id"])])
    questions = NewQuestions(request.POST or None, prefix="questions")
    if all([columns.is_valid(), about.is_valid(), questions.is_valid()]):
        try:
            definition = _definition(about, [form for form in questions if form.cleaned_data], columns)
            with writing():  # a file that is refused leaves no empty project behind
                project = create_project(definition, request.user)
                report = columns.import_into(project, upload, request)
            return _finish(request, project, upload, report)
        except InputError as error:
            messages.error(request, sentence(error))
    context = {"columns": columns, "about": about, "questions": questions}
    return render(request, "tasks/new_project.html", context | _preview(upload))


def _definition(about: ProjectForm, questions: list[Any], columns: ColumnsForm) -> ProjectDefinition:
    name = slugify(about.cleaned_data["title"], allow_unicode=True)[:50].strip("-_") or "project"
    if Project.objects.filter(name=name).exists():
        name += f"-{new_token()[:4]}"
    names = [form.cleaned_data["name"] for form in questions]
    check_distinct("question", names)
    asked = {name: form.definition() for name, form in zip(names, questions, strict=True)}
    # The id would mark gold, and the other two are no columns of an item.
    hidden = {
        columns.cleaned_data["text"],
        columns.cleaned_data["id"],
        *(names if columns.cleaned_data["gold"] else ()),
    }
    show = [column for column in about.cleaned_data.get("show", []) if column not in hidden]
    return validate(ProjectDefinition, about.cleaned_data | {"name": name, "show": show, "questions": asked})
