"""Running totals, so that the overview and the inbox never scan executions."""

from django.db import models

from memory.models.projects import Project


class Rollup(models.Model):
    class Span(models.TextChoices):
        # In UTC, and never by the day, so that the totals hold whatever the project's time zone is or becomes.
        HOUR = "hour"
        # One row for all time, kept for findings only.
        EVER = "ever"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    span = models.CharField(max_length=4, choices=Span)
    metric = models.CharField(max_length=50)
    start = models.DateTimeField()
    label = models.CharField(max_length=255, default="")
    count = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "span", "metric", "start", "label"], name="one_rollup_per_cell")
        ]
