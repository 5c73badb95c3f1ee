"""Imports and the n8n servers they are pulled from."""

import uuid

from django.db import models
from django.utils import timezone

from memory.models.fields import PackedField
from memory.models.jobs import Job
from memory.models.projects import Project


class N8nSource(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="n8n_sources")
    url = models.CharField(max_length=500)
    encrypted_key = models.TextField()
    # One workflow's id, or "all". When it is empty, the next pull chooses the only one there is, or stops.
    workflow_id = models.CharField(max_length=100, default="")
    # The server's administrator gave the address, on the command line.
    may_be_private = models.BooleanField(default=False)
    # A source with no schedule is deleted, with its key, when its one pull ends.
    every_minutes = models.PositiveIntegerField(null=True)
    next_pull_at = models.DateTimeField(null=True)
    pulled_at = models.DateTimeField(null=True)
    error = PackedField(default=dict)
    # Every execution up to this id has been read, but for those that had not finished or could not be fetched.
    last_id = models.PositiveBigIntegerField(default=0)
    unfinished_ids = PackedField(default=list)
    # Ranges of lower ids that n8n did not list, in order, each as first id, last id and when it was noticed.
    gaps = PackedField(default=list)


class Import(models.Model):
    """Holds counts, reasons and line numbers. Never a file's name or a customer's words: it outlives erasure."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="imports", db_index=False)
    source = models.ForeignKey(N8nSource, models.SET_NULL, null=True, related_name="imports")
    source_url = models.CharField(max_length=500, default="")
    actor = models.CharField(max_length=200)
    status = models.CharField(max_length=10, choices=Job.Status, default=Job.Status.PENDING)
    format = models.CharField(max_length=30, default="")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    total = models.PositiveBigIntegerField(null=True)
    done = models.PositiveBigIntegerField(default=0)
    saved = models.PositiveBigIntegerField(default=0)
    merged = models.PositiveBigIntegerField(default=0)
    duplicate = models.PositiveBigIntegerField(default=0)
    skips = PackedField(default=list)
    notes = PackedField(default=list)
    # `message` with its `details`, `code` and `field`.
    error = PackedField(default=dict)
    # Emptied at the end, since it can name a thread.
    options = PackedField(default=dict)

    class Meta:
        indexes = [
            models.Index(fields=["project", "created_at"], name="import_by_time"),
            models.Index(fields=["status", "updated_at"], name="import_by_status"),
        ]

    @property
    def has_ended(self) -> bool:
        return self.status in (Job.Status.DONE, Job.Status.FAILED)

    @property
    def found_turns(self) -> bool:
        return bool(self.saved or self.merged or self.duplicate)

    @property
    def skipped(self) -> int:
        return sum(entry["count"] for entry in self.skips)


class UploadPiece(models.Model):
    """A part of a file that waits for a worker, which may be on another host. Encrypted, and deleted after."""

    upload = models.ForeignKey(Import, models.CASCADE, related_name="pieces")
    encrypted = models.TextField()
