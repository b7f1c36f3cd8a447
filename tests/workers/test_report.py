import json
import re
from random import Random

import pytest
import scenes
from click.testing import CliRunner
from django.utils import timezone

from ccf.cli import main
from ccf.estimates import Estimate
from ccf.kinds import KINDS
from tasks.models import Assignment, Project, Task
from workers.models import Worker, WorkerSkill
from workers.report.contest import contest
from workers.report.figures import study_report
from workers.report.sample import Answer, Case
from workers.report.scores import Scorer, points_for

pytestmark = pytest.mark.usefixtures("db")
PAGE = "/projects/test/report/"


def right(number):
    return str(number % 3)


def wrong(number):
    return str((number + 1) % 3)


def right_in(share, seed=0):
    rng = Random(seed)
    return lambda number: right(number) if rng.random() < share else wrong(number)


def record(people, *, items=120, model=None, truth=right, state="gold", sure=lambda _: 0.9, question=None, **settings):
    """A project in which everybody has answered every item. A person is a function, or has one as `answer`."""
    question = {"model": "linear" if model else "none"} | (question or {})
    project = scenes.make_project(items, start=False, question=question, **settings)
    asked, now = project.questions.get(), timezone.now()
    tasks = Task.objects.bulk_create(
        Task(
            question=asked,
            item=item,
            state=state if truth else "settled",
            estimate=truth and [truth(item.position), 1],
            prior=model and [model(item.position), sure(item.position)],
        )
        for item in project.items.order_by("position")
    )
    for index, person in enumerate(people):
        own = dict(person) if isinstance(person, dict) else {"answer": person}
        answer, seconds = own.pop("answer"), own.pop("seconds", 10)
        worker = Worker.objects.create(project=project, name=f"w{index}", digest=str(index), **own)
        WorkerSkill.objects.create(worker=worker, question=asked)
        Assignment.objects.bulk_create(
            Assignment(
                **{"task": task, "question": asked, "worker": worker, "leased_at": now, "expires_at": now},
                **{"state": "answered", "value": answer(number), "seconds": seconds},
                sequence=index * items + number,
                suggestion=task.prior[0] if worker.assisted and project.study else None,
            )
            for number, task in enumerate(tasks)
        )
    project.questions.update(answered=len(people) * items)
    return project


def figures(project, **options):
    report = study_report(project, **options)
    assert json.loads(json.dumps(report, allow_nan=False)) == report
    return report["questions"][0]


@pytest.mark.parametrize(
    ("answer", "people", "settings"),
    [
        ("people", [right], {"model": right_in(0.5)}),
        ("model", [right_in(0.8)], {"model": right}),
        ("both", [right], {"model": lambda n: right(n) if n < 70 else wrong(n), "sure": lambda n: 1 - n / 200}),
        ("both", [lambda n, k=k: wrong(n) if n % 3 == k else right(n) for k in range(3)], {"model": right_in(0.85)}),
        ("unknown", [right], {"model": right, "items": 25}),
        ("unknown", [right], {"model": right, "items": 10}),
        ("unknown", [right], {}),
    ],
)
def test_the_verdict_follows_the_evidence(answer, people, settings):
    verdict = figures(record(people, **settings))["verdict"]
    assert (verdict["answer"], verdict["firm"]) == (answer, answer != "unknown")


def test_without_experts_the_verdict_is_tentative_and_says_why():
    found = figures(record([right, right], model=right_in(0.5), truth=None))
    assert found["reference"]["basis"] == "others"
    assert found["verdict"]["headline"] == "It looks as if people should do this job."
    assert "hard items" in " ".join(found["verdict"]["cautions"])


def test_buying_answers_where_the_model_disagrees_favours_neither_side():
    """The model and the workers are equally good here, and only a disagreement buys more answers."""
    rng, cases = Random(0), []
    for number in range(6000):
        guess, *given = ("0" if rng.random() < 0.8 else rng.choice("123") for _ in range(4))
        bought = 1 if given[0] == guess else 2 if given[1] == given[0] else 3
        answers = [Answer(worker, value, None, 1) for worker, value in enumerate(given[:bought])]
        cases.append(Case(number, None, False, Estimate(guess, 0.8), answers))
    lead = contest(cases, Scorer(KINDS["choice"], {}))["person"]["lead"]
    assert -0.1 < lead["low"] < 0 < lead["high"] < 0.1


def test_items_decided_in_review_come_with_a_caution():
    assert "decided in review" in figures(record([right], state="decided"))["verdict"]["cautions"][0]


def test_an_answer_never_vouches_for_itself():
    assert figures(record([right, wrong], truth=None))["people"]["complete"]["value"] == 0


def test_one_person_alone_gets_a_speed_and_no_score():
    people = figures(record([right], truth=None))["people"]
    assert (people["scored"], people["items_per_hour"], people["seconds_for_corpus"]) == (0, 360, 1200)


def test_answers_that_copy_the_model_do_not_vouch_for_it():
    copiers = [{"answer": wrong, "assisted": True}] * 3
    found = figures(record([*copiers, right, right], model=wrong, truth=None, study=True))
    assert found["model"]["complete"]["value"] == 0
    assert [(row["arm"], row["complete"]["value"], row["suggestions_kept"]) for row in found["cohorts"]] == [
        ("assisted", 0, 1),
        ("unassisted", 1, None),
    ]


def test_a_study_compares_its_arms():
    helped = [{"answer": right_in(0.97, seed), "assisted": True, "seconds": 20 + seed} for seed in range(3)]
    alone = [right_in(0.7, seed) for seed in range(3)]
    verdict = figures(record(helped + alone, model=right_in(0.3), study=True))["verdict"]
    assert verdict["answer"] == "both"
    assert re.search("more accurate.*slowed them down", verdict["reasons"][-1])


def test_arms_count_only_in_a_study_and_blocked_workers_never():
    lawyers = [{"answer": right, "group": "lawyers", "assisted": assisted} for assisted in (True, False)]
    found = figures(record([*lawyers, {"answer": wrong, "blocked": True}]))
    assert [(row["name"], row["workers"]) for row in found["cohorts"]] == [("lawyers", 2)]
    assert found["assistance"] is None
    assert found["people"]["complete"]["value"] == found["agreement"][0]["figures"]["alpha"]["value"] == 1


def test_label_sets_are_partly_right_and_rare_labels_earn_more():
    project = record([lambda _: ["0", "2"]], items=60, truth=lambda _: ["0", "1"], question={"kind": "multi"})
    asked = project.questions.get()
    for item in project.items.all():
        asked.results.create(item=item, value=["0"], confidence=1, source="crowd")
    people = figures(project)["people"]
    assert [people[name]["value"] for name in ("complete", "partial", "f1")] == [0, 1, 0.5]
    assert (people["points"], people["points_possible"], people["points_per_item"]) == (300, 900, 5)
    assert list(map(points_for, [49, 50, 200, 201])) == [10, 5, 5, 1]


def test_tiring_workers_show_in_the_curve():
    time = figures(record([lambda n: right(n) if n < 60 else wrong(n)] * 5, state="decided"))["over_time"]
    (curve,) = time["curves"].values()
    assert [point["points_per_hour"] for point in curve] == [3600] * 3 + [0] * 3
    assert "accuracy fell" in time["meaning"]


@pytest.mark.parametrize("truth", [right, None])
def test_a_large_record_is_sampled_alike_every_time(truth):
    project = record([right_in(0.9, seed) for seed in range(4)], items=300, truth=truth)
    whole, part = figures(project), figures(project, most=400)
    assert part["sampled"] and not whole["sampled"] and 300 < part["people"]["answers"] < 500
    assert part["people"]["f1"]["low"] < whole["people"]["f1"]["value"] < part["people"]["f1"]["high"]
    assert part == figures(project, most=400)


def test_a_project_that_went_through_the_loop_is_reported():
    project = scenes.make_project(12, gold=3, question={"overlap": 2})
    project = scenes.finish(project, [scenes.Person(project, group) for group in ("editors", "laymen")])
    found = figures(project)
    assert found["record"]["results"] == {"expert": 3, "crowd": 12, "model": 0}
    assert [row["complete"]["value"] for row in found["cohorts"]] == [1, 1]


def test_the_page_is_for_the_projects_own_people_even_before_any_answer():
    project = scenes.make_project(0)
    assert "Only people have tried" in scenes.signed_in(project, "reviewer").get(PAGE).text
    for query in ("", "?download", "?chart=time"):
        assert scenes.signed_in().get(PAGE + query).status_code == 404


def test_the_page_and_the_file_keep_text_as_text_and_load_nothing_foreign():
    people = [{"answer": right, "group": "<b>clerks</b>"}, right]
    project = record(people, model=right, truth=None, title="</title><b>Tang", instructions="</code><b>")
    client = scenes.signed_in(project)
    page, file = client.get(PAGE), client.get(f"{PAGE}?download")
    for reply in (page, file):
        assert "<b>" not in reply.text and "&lt;b&gt;clerks" in reply.text
    assert not re.search("<style| style=", page.text)
    assert file["Content-Disposition"] == 'attachment; filename="test-report.html"'
    assert re.findall(r'(?:src|href)="(.{10})|<script|url\(|@import', file.text) == ["data:image"]
    chart = client.get(PAGE + re.search(r'class="chart".*?src="(.*?)"', page.text)[1].replace("&amp;", "&"))
    assert chart["Content-Type"] == "image/svg+xml" and "&lt;b&gt;clerks" in chart.text


def test_a_sampled_page_says_so_and_keeps_its_chart(monkeypatch):
    monkeypatch.setattr("workers.pages.report.MOST_ANSWERS", 100)
    page = scenes.signed_in(record([right, right], truth=None)).get(PAGE).text
    assert "of the 240 answers" in page and "chart=time" in page


def test_the_command_writes_a_page_or_json(tmp_path, monkeypatch):
    monkeypatch.setattr("workers.report.commands.open_database", lambda: None)  # the test's is open
    record([right], model=wrong)

    def run(name, file):
        return CliRunner().invoke(main, ["report", name, "-o", str(tmp_path / file)])

    assert run("test", "a.html").output == run("test", "a.json").output == "label: People should do this job.\n"
    assert "People should do this job." in (tmp_path / "a.html").read_text(encoding="utf-8")
    assert json.loads((tmp_path / "a.json").read_bytes())["name"] == Project.objects.get().name
    assert run("test", "b.pdf").exit_code and run("missing", "b.html").exit_code
    assert not list(tmp_path.glob("b.*"))
