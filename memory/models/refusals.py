"""Loads and saves that were turned away."""

from django.db import models
from django.utils import timezone

from memory.models.projects import Project


class RefusedRequest(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="refused_requests", db_index=False)
    at = models.DateTimeField(default=timezone.now)
    route = models.CharField(max_length=10)
    key_name = models.CharField(max_length=100)
    status = models.PositiveSmallIntegerField()
    code = models.CharField(max_length=50)
    field = models.TextField(default="")
    detail = models.TextField()
    # As far as they could be read, so that an erasure finds the row.
    thread_external_id = models.CharField(max_length=255, default="")
    contact_external_id = models.CharField(max_length=255, default="")
    body = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["project", "at", "id"], name="refusal_by_time")]
