from django.http import HttpResponse

from tasks.access import Role, SignedIn, project_page
from tasks.models import Project


@project_page(Role.REVIEWER)
def report(request: SignedIn, project: Project) -> HttpResponse:
    raise NotImplementedError
