"""Writing and counting results. An expert outranks the crowd, and the crowd outranks the model."""

from collections.abc import Iterable

from django.db.models import Count, Sum

from ccf.estimates import Value
from tasks import sql
from tasks.models import Question, Result

Source = Result.Source

_REPLACES = {
    Source.EXPERT: "TRUE",
    Source.CROWD: "old.source <> 'expert'",
    # A certificate binds one version of the model, so a later one leaves those results alone.
    Source.MODEL: "old.source = 'model' AND NOT old.certified",
}


def store_results(question: Question, source: Source, rows: Iterable[tuple[int, Value, float, float]]) -> None:
    """Each row has an item's id, its value, the confidence and the doubt."""
    changing = ("value", "confidence", "doubt", "source", "certified")
    updates = ", ".join(f"{column} = excluded.{column}" for column in changing)
    sql.insert(
        Result,
        ["item", *changing, "question"],
        ((*row, source.value, False, question.pk) for row in rows),
        f"ON CONFLICT (item_id, question_id) DO UPDATE SET {updates} WHERE {_REPLACES[source]}",
    )


def count_results(question: Question) -> tuple[dict[str, int], int, float | None]:
    """How many there are by source, how many are certified, and the mean confidence of the crowd's and the model's."""
    counts, certified, confidence = dict.fromkeys(Source.values, 0), 0, 0.0
    groups = question.results.values_list("source", "certified").annotate(Count("confidence"), Sum("confidence"))
    for source, is_certified, count, total in groups:
        counts[source] += count
        certified += count * is_certified
        confidence += total * (source != Source.EXPERT)
    inferred = counts[Source.CROWD] + counts[Source.MODEL]
    return counts, certified, confidence / inferred if inferred else None
