from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from tasks.access import Role, SignedIn, chosen_question, project_page
from tasks.models import Project
from workers.report import document
from workers.report.figures import study_report, working_time

# The page reads about this many answers, so that it opens at once and is never stale. The file reads far more.
MOST_ANSWERS = 2000
# Working time takes a larger sample to show anything. The chart is a request of its own, so the page does not wait.
MOST_IN_CHART = 20_000


@project_page(Role.REVIEWER)
def report(request: SignedIn, project: Project) -> HttpResponse:
    if "download" in request.GET:
        disposition = content_disposition_header(True, f"{project.name}-report.html")
        return HttpResponse(document.standalone(study_report(project)), headers={"Content-Disposition": disposition})
    question, questions = chosen_question(request, project)
    if "chart" in request.GET:
        from ccf.charts import POLICY

        svg = document.chart(working_time(question, MOST_IN_CHART)["curves"])
        return HttpResponse(
            svg,
            content_type="image/svg+xml",
            headers={"Content-Security-Policy": POLICY, "Cache-Control": "private, max-age=60"},
        )
    found = study_report(project, only=question.name, most=MOST_ANSWERS, timed=question.answered <= MOST_ANSWERS)
    context = document.layout(found, lambda one: f"?{urlencode({'question': one['name'], 'chart': 'time'})}")
    return render(
        request, "workers/report.html", context | {"project": project, "question": question, "questions": questions}
    )
