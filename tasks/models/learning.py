"""What the loop has done so far."""

from typing import Any

from django.db import models

from tasks.models.projects import Question


class Round(models.Model):
    class Basis(models.TextChoices):
        """What the model's accuracy was measured on. It had seen none of it."""

        HELD_BACK = "held-back", "a held-back random sample"
        GOLD = "gold", "gold, out of fold"
        RESULTS = "results", "people's results, out of fold"

    question = models.ForeignKey(Question, models.CASCADE, related_name="rounds")
    number = models.PositiveIntegerField()
    answers = models.PositiveIntegerField()  # bought before it began
    items = models.PositiveIntegerField()  # in the project when it began
    examples = models.PositiveIntegerField(default=0)
    accuracy = models.FloatField(null=True)
    basis = models.CharField(max_length=16, choices=Basis, blank=True)
    measured_on = models.PositiveIntegerField(default=0)
    model_file = models.CharField(max_length=200, blank=True)  # empty if it trained none, or the file is pruned
    feature_folder = models.CharField(max_length=200, blank=True)
    scored = models.PositiveIntegerField(default=0)  # items that its model labelled,
    scoring_seconds = models.FloatField(default=0)  # and the time that took, summed over Celery workers
    opened = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"round {self.number}"


class ScoredChunk(models.Model):
    """Several Celery workers score one pool; this tells the others which part is done."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="chunks")
    index = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"chunk {self.index}"


class Audit(models.Model):
    """A random sample of items, kept apart so that it can vouch for something."""

    class Purpose(models.TextChoices):
        HELD_BACK = "held-back"  # measures every round's model, for `accuracy`
        CERTIFICATE = "certificate"  # measures one model, for `precision`
        CHECK = "check"  # an expert measures the results

    question = models.ForeignKey(Question, models.CASCADE, related_name="audits")
    purpose = models.CharField(max_length=16, choices=Purpose)
    round = models.ForeignKey(Round, models.CASCADE, null=True, related_name="audits")  # whose model is on trial
    precision = models.FloatField(null=True)  # what is to be certified
    sample = models.JSONField()  # [item id, value, confidence] as they were when it was drawn
    outcome: Any = models.JSONField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.purpose} audit"


class Failure(models.Model):
    """A job that raised, for the operator to read. The same cause is counted, not repeated."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="failures")
    step = models.CharField(max_length=32)
    cause = models.TextField()
    count = models.PositiveIntegerField(default=0)
    last_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"{self.step}: {self.cause}"
