"""Versions of the active summary, summaries of conversations, and the models that a project uses."""

import uuid

from django.db import models
from django.utils import timezone

from memory.models.fields import PackedField
from memory.models.projects import Project
from memory.models.threads import Conversation, Thread

CONVERSATION_JOB = "summarize_conversation"


class Summary(models.Model):
    class Source(models.TextChoices):
        MODEL = "model"
        EXTRACTIVE = "extractive"
        OPERATOR = "operator"

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="summaries", db_index=False)
    # Empty for the active summary.
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, related_name="summaries")
    revision = models.PositiveBigIntegerField()
    # The thread's revision when the material was read. A version read earlier never replaces one read later.
    read_revision = models.PositiveBigIntegerField(default=0)
    # Set when the version is undone: loads from that revision on pass over it.
    withdrawn_revision = models.PositiveBigIntegerField(null=True)
    covers_turn = models.PositiveIntegerField()
    source = models.CharField(max_length=10, choices=Source)
    created_at = models.DateTimeField(default=timezone.now)
    tokens = models.PositiveIntegerField(default=0)
    text = models.TextField()
    # How it was made: prompt, raw answer, repairs, attempts, time; or who wrote it and who undid it.
    trace = PackedField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["thread", "revision"], name="summary_by_revision")]


class SummaryRequest(models.Model):
    """A prompt handed to a caller that runs its own model."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="summary_requests")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    # Empty while an answer is awaited.
    outcome = models.CharField(max_length=12, default="")
    assignment = PackedField()
    attempts = PackedField(default=list)


class QuietCheck(models.Model):
    """When to look whether a thread's open conversation has been quiet for a day."""

    thread = models.OneToOneField(Thread, models.CASCADE, primary_key=True, related_name="+")
    due_at = models.DateTimeField(db_index=True)


class ModelChoice(models.Model):
    """An OpenAI-compatible endpoint that a project uses instead of the server's."""

    class Purpose(models.TextChoices):
        SUMMARIES = "summaries"
        EMBEDDINGS = "embeddings"
        # Reads or answers past turns.
        AGENT = "agent"

    project = models.ForeignKey(Project, models.CASCADE, related_name="model_choices", db_index=False)
    purpose = models.CharField(max_length=12, choices=Purpose)
    url = models.TextField()
    model = models.CharField(max_length=200)
    key_encrypted = models.TextField(default="")
    # Set when the model is a Tess AI agent.
    workspace = models.CharField(max_length=100, default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "purpose"], name="one_model_per_purpose")]


class ModelFailure(models.Model):
    """The latest failure of a project's model, or of the server's on its behalf. A success deletes it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    purpose = models.CharField(max_length=12, choices=ModelChoice.Purpose)
    # A digest of the address, the model and the key.
    endpoint = models.CharField(max_length=64)
    message = models.TextField()
    details = PackedField(default=dict)
    may_pass = models.BooleanField()
    at = models.DateTimeField()
    # No request is sent before this time.
    retry_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "purpose"], name="one_failure_per_purpose")]
