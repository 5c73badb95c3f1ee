"""Running totals, so that the overview, the inbox and the report never scan executions."""

from datetime import UTC, date, datetime, time

from django.db import models

from memory.models.projects import Project

# The start of the totals for all time.
EVER = datetime(1970, 1, 1, tzinfo=UTC)


def day_start(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


class Rollup(models.Model):
    class Span(models.TextChoices):
        # In UTC, so these hold whatever the project's time zone is or becomes.
        HOUR = "hour"
        # A day in the project's time zone, stored as that date's midnight in UTC. A new zone has them counted again.
        DAY = "day"
        # One row for all time.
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
