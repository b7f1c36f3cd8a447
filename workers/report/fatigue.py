"""Points over working time. It takes a worker's answers in order, so it follows some workers, not some tasks."""

from collections import defaultdict
from itertools import accumulate, chain, zip_longest
from random import Random
from statistics import fmean, median_low
from typing import Any, NamedTuple

from ccf.inference.intervals import Figure, paired
from tasks.models import Assignment, Question, Task
from workers.report.cohorts import Cohort, working_seconds
from workers.report.sample import cases_of
from workers.report.scores import Score, Scorer

STRETCHES = 6
FEWEST_SCORED = 5  # answers, in a stretch of time
MOST_CURVES = 6
ANSWERS_PER_QUERY = 150  # what a query for one more worker costs, in answers read


class Step(NamedTuple):
    task: int
    elapsed: float  # the worker's seconds of work on this question, this answer included


def over_time(question: Question, cohorts: dict[int, Cohort], scorer: Scorer, most: int) -> dict[str, Any]:
    timelines = _timelines(question, cohorts, 2 * most)
    # Gold has too many answers to read, and comes mostly at a worker's start, where it would pass for a trend.
    gold = set(question.tasks.filter(state=Task.State.GOLD).values_list("id", flat=True)[:most])
    tasks = sorted({step.task for steps in timelines.values() for step in steps} - gold)
    chosen = Random(0).sample(tasks, min(len(tasks), most // 6))
    scores = {
        (answer.worker, case.id): scorer.score(answer.value, reference)
        for case in cases_of(chosen, cohorts)
        for answer, reference in scorer.references(case)
        if answer.worker in timelines
    }
    members = defaultdict(list)
    for worker, steps in timelines.items():
        members[cohorts[worker]].append([(step.elapsed, scores.get((worker, step.task))) for step in steps])
    largest = sorted(members, key=lambda cohort: -sum(map(len, members[cohort])))[:MOST_CURVES]
    curves = {str(cohort): _curve(members[cohort]) for cohort in sorted(largest)}
    return {
        "workers": len(timelines),
        "curves": {name: curve for name, curve in curves.items() if len(curve) > 1},
        "change": _change(list(chain(*members.values()))),
    }


def _timelines(question: Question, cohorts: dict[int, Cohort], most: int) -> dict[int, list[Step]]:
    """Takes workers from each cohort in turn, until it has `most` answers."""
    active = sorted(cohorts.keys() & question.skills.values_list("worker", flat=True))
    members = defaultdict(list)
    for worker in Random(0).sample(active, len(active)):
        members[cohorts[worker]].append(worker)
    turns = [worker for worker in chain(*zip_longest(*members.values())) if worker]
    timelines, left = {}, most
    for worker in turns:
        # Filtering by question in SQL could lead the database to scan the question instead of the worker.
        rows = Assignment.objects.filter(worker=worker, state=Assignment.State.ANSWERED).order_by("id")
        read = list(rows.values_list("question", "task", "seconds")[: most // 4])
        if own := [(task, seconds or 0) for id, task, seconds in read if id == question.pk]:
            elapsed = accumulate(working_seconds([seconds for _, seconds in own]))
            timelines[worker] = [Step(task, time) for (task, _), time in zip(own, elapsed, strict=True)]
        if (left := left - max(len(read), ANSWERS_PER_QUERY)) <= 0:
            break
    return timelines


def _curve(workers: list[list[tuple[float, Score | None]]]) -> list[dict[str, float]]:
    """It holds only those who worked to its end, since weak workers leaving would look like the rest improving."""
    end = median_low(steps[-1][0] for steps in workers)
    stayed, length = [steps for steps in workers if steps[-1][0] >= end], end / STRETCHES
    curve = []
    for index in range(STRETCHES):
        answers = [score for time, score in chain(*stayed) if index * length < time <= (index + 1) * length]
        if len(points := [score.points for score in answers if score]) >= FEWEST_SCORED:
            hourly = len(answers) / len(stayed) * 3600 / length
            per_item = fmean(points)
            curve.append(
                {"seconds": (index + 1) * length, "points_per_item": per_item, "points_per_hour": per_item * hourly}
            )
    return curve


def _change(workers: list[list[tuple[float, Score | None]]]) -> Figure | None:
    """In F1, from the first half of each worker's time to the second."""
    changes = []
    for steps in workers:
        early, late = (
            [score.f1 for time, score in steps if score and (time > steps[-1][0] / 2) == half] for half in (False, True)
        )
        if min(len(early), len(late)) >= FEWEST_SCORED:
            changes.append(fmean(late) - fmean(early))
    return paired(changes)
