"""Accounts, and the links that make them. There is no default password, and no e-mail is needed."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core import signing
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from ccf.errors import Conflict, InputError
from ccf.site.home import link
from ccf.site.locks import process_lock
from ccf.site.tokens import digest, new_token
from tasks.models import ApiToken, Member, Project
from tasks.projects import lock

LINK_LIFE = timedelta(days=3)  # as Django's links to reset a password


def _unsign(purpose: str, token: str) -> str | None:
    try:
        return signing.TimestampSigner(salt=purpose).unsign(token, max_age=LINK_LIFE)
    except signing.BadSignature:
        return None


def first_owner_path() -> str | None:
    if User.objects.filter(is_superuser=True).exists():
        return None
    return reverse("welcome", args=[signing.TimestampSigner(salt="first-owner").sign("owner")])


def may_become_first_owner(token: str) -> bool:
    return _unsign("first-owner", token) is not None and first_owner_path() is not None


def become_first_owner(user: User, token: str) -> None:
    with process_lock("first-owner", wait=True):
        if not may_become_first_owner(token):
            raise Conflict("taken", "this server has an owner already")
        user.is_superuser = user.is_staff = True
        user.save()


def guest_link(project: Project) -> str:
    """Signs in an account that has no password and owns this one project. It is for the demo."""
    user = User.objects.create_user(f"guest-{new_token()[:6]}")
    Member.objects.create(project=project, user=user, role=Member.Role.OWNER)
    return link(reverse("guest", args=[signing.TimestampSigner(salt="guest").sign(user.username)]))


def guest_of(token: str) -> User | None:
    user = User.objects.filter(username=_unsign("guest", token) or "").first()
    return user if user and not user.has_usable_password() and not user.is_staff else None


def create_account(username: str, *, operator: bool = False) -> User:
    """For a requester, who may create projects. They choose a password through `password_link`."""
    user = User(username=User.normalize_username(username.strip()), is_staff=True, is_superuser=operator)
    user.set_unusable_password()
    try:
        user.clean_fields()
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from None
    if User.objects.filter(username__iexact=user.username).exists():
        raise Conflict("exists", f"there is already an account called {user.username!r}")
    user.save()
    return user


def password_link(user: User) -> str:
    """Works once."""
    id = urlsafe_base64_encode(str(user.pk).encode())
    return link(reverse("set-password", args=[id, default_token_generator.make_token(user)]))


def create_api_token(user: User, name: str) -> tuple[ApiToken, str]:
    token = new_token()
    return user.api_tokens.create(name=name, digest=digest(token)), token


def invite_member(project: Project, role: str) -> tuple[Member, str]:
    """The link works once. Whoever opens it joins with their own account, or makes one."""
    token = new_token()
    return project.members.create(role=role, digest=digest(token)), link(reverse("join", args=[token]))


def open_invitations(token: str) -> QuerySet[Member]:
    return Member.objects.filter(digest=digest(token), user=None, created_at__gt=timezone.now() - LINK_LIFE)


def join(user: User, token: str) -> Project:
    """A member keeps the higher of their two roles."""
    with transaction.atomic():
        if (invitation := open_invitations(token).select_for_update().first()) is None:
            raise Conflict("used", "this invitation has been used")
        user.save()
        earlier = invitation.project.members.filter(user=user)
        invitation.role = max([invitation.role, *earlier.values_list("role", flat=True)], key=Member.Role.values.index)
        earlier.delete()
        invitation.user, invitation.digest = user, ""
        invitation.save()
    return invitation.project


def remove_member(member: Member) -> None:
    with lock(member.project_id) as project:
        owners = project.members.filter(role=Member.Role.OWNER, user__isnull=False)
        if list(owners) == [member]:
            raise Conflict("last-owner", "a project's last owner cannot be removed; invite another first")
        if member.user:  # the link to their own task page ends with their membership
            for worker in project.workers.filter(user=member.user):
                worker.digest = digest(new_token())
                worker.save(update_fields=["digest"])
        member.delete()
