"""Pending work. A job is a row, so that a lost message or a killed worker loses nothing."""

import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from memory.models.fields import PackedField
from memory.models.projects import Project
from memory.models.threads import Thread


class Job(models.Model):
    class Status(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="jobs")
    thread = models.ForeignKey(Thread, models.CASCADE, null=True, related_name="jobs")
    kind = models.CharField(max_length=40)
    # Jobs of one kind and key are the same work: only one of them waits at a time.
    key = models.CharField(max_length=100)
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    # When a pending job may start, when a running job's lease ends, or when a finished one finished.
    due_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    error = models.TextField(default="")
    payload = PackedField(default=dict)
    progress = PackedField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "key"], condition=Q(status="pending"), name="one_waiting_job")
        ]
        indexes = [models.Index(fields=["status", "due_at"], name="job_by_due_time")]
