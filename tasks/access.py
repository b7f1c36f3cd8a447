"""Fetching a project and checking the right to it are one step, so that no view can forget the second."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from ccf.errors import InputError
from tasks.models import Member, Project, Question

Role = Member.Role
View = Callable[..., HttpResponseBase]


class SignedIn(HttpRequest):
    user: User
    is_owner: bool  # of the project that the page is about


def projects_of(user: User) -> QuerySet[Project]:
    return (Project.objects.all() if user.is_superuser else Project.objects.filter(members__user=user)).order_by("-id")


def has_role(user: User, project: Project, role: Role) -> bool:
    enough = Role.values[Role.values.index(role) :]
    return user.is_superuser or project.members.filter(user=user, role__in=enough).exists()


def project_for(user: User, name: str, role: Role) -> Project:
    """To somebody outside it, a project does not exist."""
    project = get_object_or_404(projects_of(user), name=name)
    if not has_role(user, project, role):
        raise PermissionDenied(f"This takes the role {role}.")
    return project


def project_page(role: Role) -> Callable[[View], View]:
    """Gives a view the project that its URL names. Input that it does not handle itself becomes a message."""

    def decorate(view: View) -> View:
        @login_required
        @wraps(view)
        def page(request: SignedIn, name: str, **arguments: Any) -> HttpResponseBase:
            project = project_for(request.user, name, role)
            request.is_owner = role == Role.OWNER or has_role(request.user, project, Role.OWNER)
            try:
                return view(request, project, **arguments)
            except InputError as error:
                messages.error(request, sentence(error))
                return redirect("overview", project.name)

        return page

    return decorate


def sentence(error: Exception) -> str:
    """A library's message as a page shows it. A name or a file at its start keeps its spelling."""
    text = str(error)
    first = text.split(" ", 1)[0]
    return (text[0].upper() + text[1:] if first.isalpha() else text) + "." * (text[-1] not in ".?")


def chosen_question(request: HttpRequest, project: Project) -> tuple[Question, list[Question]]:
    """The question that `?question=` names, or the first; and all of them, for a switch."""
    questions = list(project.questions.defer("options"))
    name = request.GET.get("question") or questions[0].name
    for question in questions:
        if question.name == name:
            return question, questions
    raise Http404
