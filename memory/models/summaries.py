"""Versions of the active summary, and summaries of conversations."""

from django.db import models
from django.utils import timezone

from memory.models.fields import PackedField
from memory.models.threads import Conversation, Thread


class Summary(models.Model):
    class Source(models.TextChoices):
        MODEL = "model"
        EXTRACTIVE = "extractive"
        OPERATOR = "operator"

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="summaries", db_index=False)
    # Empty for the active summary.
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, related_name="summaries")
    revision = models.PositiveBigIntegerField()
    # Set when the version is undone: loads from that revision on pass over it.
    withdrawn_revision = models.PositiveBigIntegerField(null=True)
    covers_turn = models.PositiveIntegerField()
    source = models.CharField(max_length=10, choices=Source)
    created_at = models.DateTimeField(default=timezone.now)
    tokens = models.PositiveIntegerField(default=0)
    text = models.TextField()
    # How it was made: prompt, raw answer, repairs, attempts, time.
    trace = PackedField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["thread", "revision"], name="summary_by_revision")]
