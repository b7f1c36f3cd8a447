"""Signing in, one's own account, and the operator's list of accounts."""

from collections.abc import Callable

from django import forms
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from ccf.errors import InputError
from tasks import accounts
from tasks.access import SignedIn, projects_of, sentence
from tasks.pages.forms import posted, posted_id, reporting


def _sign_up(request: HttpRequest, heading: str, text: str, save: Callable[[User], object]) -> HttpResponse:
    form: UserCreationForm = UserCreationForm(request.POST or None)
    form.fields["username"].help_text = form.fields["password2"].help_text = ""
    form.fields["password1"].help_text = "At least 10 characters."
    if form.is_valid():
        with reporting(form):
            user = form.save(commit=False)
            save(user)
            login(request, user)
            return redirect("projects")
    return render(request, "tasks/sign_up.html", {"form": form, "heading": heading, "text": text})


def welcome(request: HttpRequest, token: str) -> HttpResponse:
    if not accounts.may_become_first_owner(token):
        raise Http404
    text = "Make the first account. It owns this server: it sees every project and can add other accounts."
    return _sign_up(request, "Welcome to CCF", text, lambda user: accounts.become_first_owner(user, token))


def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = get_object_or_404(accounts.open_invitations(token))
    heading, text = f"Join {invitation.project}", f"You are invited to be this project's {invitation.role}."
    if not isinstance(request.user, User):
        return _sign_up(request, heading, text, lambda user: accounts.join(user, token))
    if request.method == "POST":
        accounts.join(request.user, token)
        return redirect("projects")
    return render(request, "tasks/sign_up.html", {"heading": heading, "text": text})


def guest(request: HttpRequest, token: str) -> HttpResponse:
    if (user := accounts.guest_of(token)) is None:
        raise Http404
    if not (isinstance(request.user, User) and request.user.is_superuser):  # an operator sees the project as it is
        login(request, user)
    return redirect("overview", get_object_or_404(projects_of(user)[:1]).name)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=200, label="What it is for")


@login_required
def account(request: SignedIn) -> HttpResponse:
    user, token = request.user, None
    change = PasswordChangeForm if user.has_usable_password() else SetPasswordForm
    password = change(user, posted(request, "password"))
    for field in password.fields.values():
        field.help_text, field.widget.attrs["autofocus"] = "", False
    naming = TokenForm(posted(request, "token"))
    if password.is_valid():
        update_session_auth_hash(request, password.save())
        messages.success(request, "Your password is changed.")
        return redirect("account")
    if naming.is_valid():
        _, token = accounts.create_api_token(user, naming.cleaned_data["name"])
    if (id := posted_id(request, "revoke")) is not None:
        user.api_tokens.filter(pk=id).delete()
    context = {"password": password, "naming": naming, "token": token, "tokens": user.api_tokens.order_by("id")}
    return render(request, "tasks/account.html", context)


@login_required
def all_accounts(request: SignedIn) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied
    user = None
    if (id := posted_id(request, "reset")) is not None:
        user = get_object_or_404(User, pk=id)
    elif request.method == "POST":
        try:
            user = accounts.create_account(request.POST.get("username", ""), operator="operator" in request.POST)
        except InputError as error:
            messages.error(request, sentence(error))
    context = {
        "accounts": User.objects.order_by("username"),
        "linked": user,
        "link": user and accounts.password_link(user),
    }
    return render(request, "tasks/accounts.html", context)
