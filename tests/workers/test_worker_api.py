from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import LABELS, Person, finish, make_project, run_jobs, truth_of

from tasks.models import Assignment, Result, Task
from tasks.projects import delete_project, pause_project
from workers.invitations import renew_token, set_blocked
from workers.loop import sweep

pytestmark = pytest.mark.django_db


def expire_all():
    Assignment.objects.filter(state="leased").update(expires_at=timezone.now() - timedelta(seconds=1))
    sweep()


def answered():
    return list(Assignment.objects.filter(state="answered").values_list("worker__name", "value"))


def test_next_returns_the_same_assignment_until_it_is_answered():
    person = Person(make_project())
    first = person.take()
    assert person.take()["id"] == first["id"]
    reply = person.answer(first, "sea").json()
    assert (reply["state"], reply["answered"]) == ("running", 1)
    assert reply["assignment"]["id"] != first["id"]


def test_the_same_answer_twice_counts_once_and_another_must_be_a_correction():
    project = make_project(1)
    person = Person(project)
    assignment = person.take()
    assert [person.answer(assignment, label).status_code for label in ("sea", "sea", "farm")] == [200, 200, 409]
    assert person.answer(assignment, "farm", correction=True).status_code == 200
    stored = Assignment.objects.get()
    assert (stored.value, stored.superseded[0][0], Result.objects.get().value) == ("1", "0", "1")
    assert project.questions.get().spent == 1


def test_a_correction_after_the_end_is_taken_into_the_results():
    project = make_project(1)
    person = Person(project)
    person.answer(assignment := person.take(), "sea")
    assert run_jobs(project).state == "done"
    assert person.answer(assignment, "town", correction=True).json()["state"] == "running"
    assert (run_jobs(project).state, Result.objects.get().value) == ("done", "2")


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("choice", "banana"),
        ("choice", None),
        ("choice", ["sea"]),
        ("multi", ["sea", "farm"]),
        ("spans", [[0, 999, "sea"]]),
        ("spans", [[3, 3, "sea"]]),
        ("spans", [[0, 1.5, "sea"]]),
        ("spans", "sea"),
    ],
)
def test_a_bad_value_is_refused_and_the_lease_stays(kind, value):
    person = Person(make_project(question={"kind": kind} | ({"max_labels": 1} if kind == "multi" else {})))
    reply = person.answer(assignment := person.take(), value)
    assert (reply.status_code, answered()) == (400, [])
    assert reply.json()["detail"]
    assert person.take()["id"] == assignment["id"]


def test_nothing_here_is_an_answer():
    project = make_project(1, question={"kind": "spans"})
    finish(project, [Person(project)], lambda person, text: [])
    assert list(Result.objects.values_list("value", "source")) == [([], "crowd")]


def test_a_token_reaches_only_its_own_assignments():
    project, other = make_project(), make_project(name="other")
    owner, thief = Person(project), Person(project)
    assignment = owner.take()
    for action in ("answer", "skip", "return"):
        assert thief.post(f"assignments/{assignment['id']}/{action}", value="sea").status_code == 404
    assert thief.post(f"projects/{other.name}/next").status_code == 404
    assert Client().post("/api/v1/projects/test/next/").status_code == 401
    assert list(Assignment.objects.values_list("state", flat=True)) == ["leased"]
    renew_token(owner.worker)
    assert owner.answer(assignment, "sea").status_code == 401


def test_gold_looks_like_any_other_task():
    items = [{"text": f"wave {number}", "author": "Li", "secret": "x"} for number in (0, 3)]
    project = make_project(items, show=["author"])
    gold = make_project(2, gold=2, name="with-gold")
    assert Person(project).take()["item"] == {"author": "Li", "title": "", "text": "wave 0"}
    person, shapes = Person(gold), set()
    while assignment := person.take():
        shapes.add((*assignment, *assignment["item"], assignment["suggestion"], assignment["candidates"]))
        person.answer(assignment, "sea")
    assert len(shapes) == 1
    assert Assignment.objects.filter(task__state="gold").count() == 2


def test_an_overlap_is_never_exceeded():
    project = make_project(1, question={"overlap": 3})
    assert sum(bool(Person(project).take()) for _ in range(6)) == 3


def test_an_expired_lease_goes_to_another_and_the_late_worker_is_told_why():
    project = make_project(1, question={"overlap": 1})
    first, second = Person(project), Person(project)
    late = first.take()
    assert second.take() is None
    expire_all()
    second.answer(second.take(), "farm")
    reply = first.answer(late, "sea")
    assert (reply.status_code, reply.json()["code"]) == (409, "expired")
    assert answered() == [(second.name, "1")]


def test_a_late_answer_counts_while_its_place_is_free():
    project = make_project(1, question={"overlap": 1})
    person = Person(project)
    late = person.take()
    expire_all()
    assert person.answer(late, "sea").status_code == 200
    assert (project.questions.get().spent, Task.objects.get().state) == (1, "settled")


@pytest.mark.parametrize("action", ["skip", "return"])
def test_a_task_given_up_goes_to_another_and_not_back(action):
    project = make_project(1, question={"overlap": 1})
    first, second = Person(project), Person(project)
    assignment = first.take()
    assert first.post(f"assignments/{assignment['id']}/{action}").json()["assignment"] is None
    assert first.take() is None
    assert first.answer(assignment, "sea").status_code == 409
    assert second.take()["item"] == assignment["item"]


def test_one_person_can_finish_a_task_that_they_returned():
    project = make_project(2)
    person = Person(project)
    person.post(f"assignments/{person.take()['id']}/return")
    assert finish(project, [person]).questions.get().answered == 2


def test_upcoming_is_a_second_lease_that_comes_next():
    person = Person(make_project())
    reply = person.next(upcoming=True)
    after = person.answer(reply["assignment"], "sea", upcoming=True).json()
    assert after["assignment"]["id"] == reply["upcoming"]["id"] != after["upcoming"]["id"]
    assert after["assignment"]["seconds_left"] == 600
    person.post(f"assignments/{after['assignment']['id']}/return")
    assert not Assignment.objects.filter(state="leased").exists()


def test_a_paused_project_takes_the_answer_in_hand_and_gives_no_more():
    project = make_project()
    person = Person(project)
    assignment = person.take()
    pause_project(project)
    assert person.take()["id"] == assignment["id"]
    reply = person.answer(assignment, "sea").json()
    assert (reply["state"], reply["assignment"], reply["reason"], len(answered())) == ("paused", None, "paused", 1)


def test_a_blocked_worker_is_told_so_and_their_lease_is_freed():
    project = make_project(1, question={"overlap": 1})
    person = Person(project)
    assignment = person.take()
    set_blocked(person.worker, True)
    assert (person.next()["reason"], person.answer(assignment, "sea").status_code) == ("blocked", 403)
    assert Person(project).take()


def test_an_answer_takes_as_many_statements_in_a_large_project_as_in_a_small_one():
    counts = []
    for size in (10, 3000):
        person = Person(make_project(size, name=f"p{size}"))
        assignment = person.take()
        with CaptureQueriesContext(connection) as queries:
            person.answer(assignment, "sea")
        counts.append(len(queries))
    assert counts[0] == counts[1] <= 17


STEPS = st.tuples(st.integers(0, 3), st.sampled_from(["answer"] * 5 + ["wrong", "skip", "return", "expire", "jobs"]))


@settings(derandomize=True, max_examples=12, deadline=None)
@given(st.lists(STEPS, min_size=15, max_size=40), st.sampled_from([None, 2]), st.sampled_from([None, 7]))
def test_whatever_workers_do_the_counters_are_true_and_the_limits_hold(steps, overlap, budget):
    project = make_project(5, gold=2, budget=budget, question={"overlap": overlap})
    people, held = [Person(project) for _ in range(4)], {}
    for who, step in steps:
        person, assignment = people[who], held.pop(who, None)
        if step in ("expire", "jobs"):
            expire_all() if step == "expire" else run_jobs(project)
        elif assignment and step in ("skip", "return"):
            person.post(f"assignments/{assignment['id']}/{step}")
        elif assignment:
            person.answer(assignment, truth_of(assignment["item"]["text"]) if step == "answer" else LABELS[who % 3])
        held[who] = person.next(upcoming=who == 0)["assignment"]
    question = project.questions.get()
    counting = question.assignments.filter(state__in=["leased", "answered"])
    assert (question.spent, question.answered) == (counting.count(), counting.filter(state="answered").count())
    assert question.spent <= (budget or 1000)
    for task in question.tasks.exclude(state="gold"):
        states = list(counting.filter(task=task).values_list("state", flat=True))
        assert (task.leased, task.answers) == (states.count("leased"), states.count("answered"))
        assert len(states) <= (overlap or 1000)
    delete_project(project)
