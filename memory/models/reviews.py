"""A model's reviews of turns, and how many a project has had today."""

from django.db import models
from django.utils import timezone

from memory.models.executions import Execution
from memory.models.fields import PackedField, copied_key
from memory.models.projects import Project


class Review(models.Model):
    """The latest review of a turn. What it found is among the turn's findings, so it holds no customer's words."""

    execution = models.OneToOneField(Execution, models.CASCADE, primary_key=True, related_name="review")
    project = copied_key(Project)
    at = models.DateTimeField(default=timezone.now)
    model = models.CharField(max_length=200, default="")
    found = models.PositiveSmallIntegerField(default=0)
    # Findings that were thrown away because the turn does not hold the words that they quote.
    dropped = models.PositiveSmallIntegerField(default=0)
    # A sentence to translate, and the values that fill it.
    error = models.TextField(default="")
    error_details = PackedField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["project", "at"], name="review_by_time")]

    @property
    def error_text(self) -> str:
        return str(self.error % self.error_details).strip()


class ReviewSpending(models.Model):
    """What reviews have used on `day`, in the project's time zone. An erasure takes nothing out of it."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    day = models.DateField()
    reviews = models.PositiveIntegerField(default=0)
    tokens = models.PositiveBigIntegerField(default=0)
