import json

import pytest
from django.conf import settings
from django.core.management import call_command
from scenes import Person, as_rows, finish, make_project, run_jobs

from ccf.definition import ProjectDefinition, validate
from ccf.errors import InputError
from tasks import files
from tasks.exporting import export
from tasks.importing import import_items
from tasks.models import Assignment, Item, Project, Result
from tasks.projects import change_project, definition_of, delete_project, rename_label, start_project, update_project

pytestmark = pytest.mark.django_db


def test_the_migrations_match_the_models():
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)


def test_a_definition_comes_back_as_it_was_given():
    question = {"descriptions": {"sea": "wet"}, "words": {"sea": ["wave"], "0": ["x"]}, "model": "linear", "overlap": 2}
    question["examples"] = [{"text": "a wave", "value": "sea", "why": "it is wet"}]
    defined = definition_of(make_project([], question=question, budget=9))
    assert defined == validate(ProjectDefinition, defined).model_dump()
    assert question.items() <= defined["questions"]["label"].items()


def test_answers_gold_and_results_follow_a_renamed_label():
    project = make_project(3, gold=3)
    person = Person(project)
    person.work(most=2)
    rename_label(project.questions.get(), "sea", "ocean")
    project = finish(project, [person])  # whose page still says "sea"
    for answers in (False, True):
        labels = {json.loads(line)["label"] for line in export(project, "jsonl", answers=answers)}
        assert labels == {"ocean", "farm", "town"}


def test_an_added_label_can_be_used_at_once():
    project = make_project(2)
    change_project(project, {"questions": {"label": {"labels": ["sky", "sea", "farm", "town"]}}})
    finish(project, [Person(project)], lambda person, text: "sky")
    assert [json.loads(line)["label"] for line in export(project, "jsonl")] == ["sky", "sky"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "other"}, "name cannot change"),
        ({"budget": 1}, "less than the 3 answers"),
        ({"show": ["autor"]}, "unknown column 'autor'"),
        ({"title": "new", "questions": {"label": {"labels": ["sea", "farm"]}}}, "'town' cannot be removed"),
        ({"questions": {"label": {"kind": "multi"}}}, "cannot change"),
    ],
)
def test_a_change_that_would_lose_something_changes_nothing(changes, message):
    project = make_project(3)
    Person(project).work()
    before = definition_of(project)
    with pytest.raises(InputError, match=message):
        change_project(project, changes)
    assert definition_of(Project.objects.get()) == before


def test_an_empty_project_cannot_start():
    with pytest.raises(InputError, match="no items"):
        start_project(make_project([]))


def test_new_items_and_more_budget_reopen_a_project():
    project = make_project(6, budget=4)
    people = [Person(project)]
    assert finish(project, people).questions.get().answered == 4
    change_project(project, {"budget": None})
    assert run_jobs(project).state == "running"
    assert finish(project, people).questions.get().answered == 6
    import_items(project, as_rows([{"text": "tide 99"}]))
    assert run_jobs(project).state == "running"
    assert finish(project, people).questions.get().answered == 7


def test_deleting_takes_everything_of_one_project_and_nothing_of_another():
    kept, doomed = (make_project(6, gold=12, name=name, question={"model": "linear"}) for name in ("kept", "doomed"))
    for project in (kept, doomed):
        Person(project).work()
    folder = settings.MEDIA_ROOT / files.folder(doomed.questions.get())
    assert folder.exists()
    delete_project(doomed)
    assert not folder.exists()
    assert (Item.objects.count(), Result.objects.count()) == (18, 18)
    assert Assignment.objects.count() == kept.questions.get().answered


def test_a_file_from_before_a_rename_still_updates_the_project():
    project = make_project(3, gold=3, question={"descriptions": {"sea": "wet"}})
    old = validate(ProjectDefinition, definition_of(project) | {"budget": 9})
    rename_label(project.questions.get(), "sea", "ocean")
    update_project(project, old)
    question = definition_of(project)["questions"]["label"]
    assert (question["labels"], question["descriptions"]) == (["ocean", "farm", "town"], {"ocean": "wet"})


def test_a_label_can_be_removed_until_something_refers_to_it():
    project = make_project(3)
    change_project(project, {"questions": {"label": {"labels": ["farm", "town"]}}})
    finish(project, [Person(project)], lambda person, text: "town")
    assert {json.loads(line)["label"] for line in export(project, "jsonl")} == {"town"}


def test_a_budget_must_pay_for_one_whole_task():
    with pytest.raises(InputError, match="cannot pay for one task"):
        make_project(budget=2, question={"overlap": 3})
