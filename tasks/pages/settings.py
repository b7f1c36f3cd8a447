"""Changing a project: its budget, its questions and labels, its members, and deleting it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from ccf.errors import InputError
from tasks import accounts
from tasks.access import Role, SignedIn, project_page, sentence
from tasks.models import Project, Question
from tasks.pages.forms import LabelForm, NewQuestionForm, QuestionForm, SettingsForm, posted, posted_id, reporting
from tasks.projects import change_project, definition_of, delete_project, lock, rename_label


def _saved(request: SignedIn, form: forms.Form, project: Project, changes: dict[str, Any]) -> bool:
    with reporting(form):
        change_project(project, changes)
        messages.success(request, "Saved.")
    return not form.errors


@project_page(Role.OWNER)
def settings(request: SignedIn, project: Project) -> HttpResponse:
    form = SettingsForm(posted(request, "save"), initial=definition_of(project) | {"title": str(project)})
    form.offer_columns(list(dict.fromkeys([*project.columns, *project.show])))
    if form.is_valid() and _saved(request, form, project, form.cleaned_data):
        return redirect("settings", project.name)
    invitation = None
    try:
        if (role := request.POST.get("role")) in Role.values and posted(request, "invite"):
            _, invitation = accounts.invite_member(project, str(role))
        if (id := posted_id(request, "remove")) is not None:
            member = get_object_or_404(project.members, pk=id)
            accounts.remove_member(member)
            return redirect("projects") if member.user == request.user else redirect("settings", project.name)
    except InputError as error:
        messages.error(request, sentence(error))
    context = {"form": form, "invitation": invitation, "members": project.members.select_related("user").order_by("id")}
    return render(request, "tasks/settings.html", context | {"project": project, "roles": Role.values[::-1]})


@project_page(Role.OWNER)
def new_question(request: SignedIn, project: Project) -> HttpResponse:
    form = NewQuestionForm(request.POST or None)
    if form.is_valid():
        name = form.cleaned_data["name"]
        if project.questions.filter(name=name).exists():
            form.add_error("name", "Another question has this name.")
        elif _saved(request, form, project, {"questions": {name: form.definition()}}):
            return redirect("settings", project.name)
    return render(request, "tasks/new_question.html", {"project": project, "form": form})


@project_page(Role.OWNER)
def question(request: SignedIn, project: Project, question_name: str) -> HttpResponse:
    question = get_object_or_404(project.questions, name=question_name)
    defined = definition_of(project)["questions"][question.name]
    form = QuestionForm(posted(request, "save"), initial=defined)
    if not question.options["evidence"] or isinstance(defined["keywords"], dict):  # lists by label come from a file
        del form.fields["keywords"]
    if form.is_valid() and _saved(request, form, project, {"questions": {question.name: form.cleaned_data}}):
        return redirect(request.path)
    old = request.GET.get("label") if request.GET.get("label") in defined["labels"] else None
    label = LabelForm(posted(request, "label"), initial={"name": old, "description": defined["descriptions"].get(old)})
    if label.is_valid():
        with reporting(label):
            _save_label(question, old, **label.cleaned_data)
            messages.success(request, "Saved.")
            return redirect(request.path)
    for key in question.lessons:
        if (index := posted_id(request, f"remove-{key}")) is not None:
            kept = defined[key][:index] + defined[key][index + 1 :]
            change_project(project, {"questions": {question.name: {key: kept}}})
            return redirect(request.path)
    context = {"question": question, "form": form, "label": label, "old": old, "lessons": question.named_lessons()}
    return render(request, "tasks/question.html", context | {"project": project})


def _save_label(question: Question, old: str | None, name: str, description: str) -> None:
    with lock(question.project_id) as project:
        if old and old != name:
            rename_label(question, old, name)
        labels = definition_of(project)["questions"][question.name]["labels"] + [name] * (not old)
        change_project(project, {"questions": {question.name: {"labels": labels, "descriptions": {name: description}}}})


@project_page(Role.OWNER)
def delete(request: SignedIn, project: Project) -> HttpResponse:
    if request.POST.get("name", "").strip() == project.name:
        delete_project(project)
        messages.success(request, f"{project} is deleted.")
        return redirect("projects")
    if request.method == "POST":
        messages.error(request, "That is not the project's name, so nothing was deleted.")
    answers = sum(project.questions.values_list("answered", flat=True))
    return render(request, "tasks/delete.html", {"project": project, "answers": answers})
