from django.http import HttpResponse
from django.shortcuts import render

from tasks.access import Role, SignedIn, chosen_question, project_page
from tasks.models import Project
from workers.pages.charts import chart
from workers.status import USUAL_OVERLAP, project_status


@project_page(Role.REVIEWER)
def overview(request: SignedIn, project: Project) -> HttpResponse:
    status = project_status(project)
    each = status["questions"].values()
    inferred = [(one["estimated_accuracy"], one["results"]["crowd"] + one["results"]["model"]) for one in each]
    count = sum(count for _, count in inferred)
    context = {
        "project": project,
        "status": status,
        "questions": [(one, status["questions"][one.name]) for one in project.questions.defer("options", "lessons")],
        "gold": sum(one["tasks"]["gold"] for one in each),
        "accuracy": sum((accuracy or 0) * count for accuracy, count in inferred) / count if count else None,
        "saved": status["answers_at_fixed_overlap"] - status["answers"],
        "usual": USUAL_OVERLAP,
    }
    return render(request, "workers/overview.html", context)


@project_page(Role.REVIEWER)
def learning_curve(request: SignedIn, project: Project) -> HttpResponse:
    """Only rounds measured the same way as the latest, so that a change of yardstick does not look like learning."""
    rounds = list(chosen_question(request, project)[0].rounds.exclude(accuracy=None))
    points = [(round.answers, round.accuracy or 0) for round in rounds if round.basis == rounds[-1].basis]
    return chart(points, "Answers bought", "The model's accuracy")
