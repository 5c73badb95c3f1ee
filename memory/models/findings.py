"""Faults detected in executions, and the requests that announced them."""

from typing import cast

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from memory.engine import records
from memory.models.executions import Execution
from memory.models.fields import PackedField, copied_key
from memory.models.projects import Project
from memory.models.threads import Thread


class Finding(models.Model):
    class Status(models.TextChoices):
        OPEN = "open", _("Open")
        RESOLVED = "resolved", _("Resolved")
        DISMISSED = "dismissed", _("Dismissed")
        MUTED = "muted", _("Muted")

    # Dismissed and muted findings were judged not to matter.
    COUNTED = (Status.OPEN, Status.RESOLVED)

    class Source(models.TextChoices):
        RULE = "rule"
        MODEL = "model"
        OPERATOR = "operator"

    project = copied_key(Project)
    thread = copied_key(Thread)
    execution = models.ForeignKey(Execution, models.CASCADE, related_name="findings")
    at = models.DateTimeField()
    code = models.CharField(max_length=30)
    severity = models.CharField(max_length=10)
    source = models.CharField(max_length=10, choices=Source, default=Source.RULE)
    tool = models.CharField(max_length=255, default="")
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    decided_by = models.CharField(max_length=200, default="")
    decided_at = models.DateTimeField(null=True)
    awaits_webhook = models.BooleanField(default=False)
    details = PackedField(default=dict)
    evidence = PackedField(default=list)

    class Meta:
        indexes = [
            models.Index(fields=["project", "code", "status", "tool", "at", "id"], name="finding_by_group"),
            models.Index(fields=["project", "status", "at", "id"], name="finding_by_time"),
            models.Index(fields=["thread", "status"], name="finding_by_thread"),
            models.Index(fields=["project", "id"], name="finding_to_send", condition=Q(awaits_webhook=True)),
        ]

    def as_record(self) -> records.Finding:
        severity = cast(records.Severity, self.severity)
        return records.Finding(self.code, severity, self.tool, self.details, tuple(self.evidence))


class WebhookDelivery(models.Model):
    """One request to a project's webhook. Only the latest are kept, and they hold no customer's data."""

    class Outcome(models.TextChoices):
        SENDING = "sending", _("Sending")
        DELIVERED = "delivered", _("Delivered")
        RETRYING = "retrying", _("Will be tried again")
        FAILED = "failed", _("Failed")

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    at = models.DateTimeField()
    # 0 for a test.
    findings = models.PositiveIntegerField()
    # The row number of the newest finding in it. A request with a newer one starts its attempts afresh.
    newest_finding = models.PositiveBigIntegerField(default=0)
    attempt = models.PositiveSmallIntegerField(default=1)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.SENDING)
    # A sentence to translate, and the values that fill it.
    error = models.TextField(default="")
    error_details = PackedField(default=dict)
