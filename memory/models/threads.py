"""Threads and their conversations."""

from datetime import datetime, timedelta

from django.db import models
from django.urls import reverse
from django.utils import timezone

from memory.models.contacts import Contact
from memory.models.fields import PackedField
from memory.models.projects import Project

_ANSWER_WITHIN = timedelta(minutes=5)


class Thread(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="threads", db_index=False)
    # A digest of the scope and of every name below it.
    key = models.CharField(max_length=32)
    external_id = models.CharField(max_length=255, default="")
    scope = models.CharField(max_length=10, default="thread")
    namespace = models.CharField(max_length=255, default="")
    workflow_id = models.CharField(max_length=255, default="")
    node_id = models.CharField(max_length=255, default="")
    run_id = models.CharField(max_length=255, default="")
    contact = models.ForeignKey(Contact, models.CASCADE, null=True, related_name="threads")
    is_group = models.BooleanField(default=False)

    revision = models.PositiveBigIntegerField(default=0)
    last_turn = models.PositiveIntegerField(default=0)
    message_count = models.PositiveIntegerField(default=0)
    # The current conversation starts at this turn; while `last_turn` is lower, it has not begun.
    conversation_start = models.PositiveIntegerField(default=1)
    closed_conversations = models.PositiveIntegerField(default=0)
    has_corrections = models.BooleanField(default=False)
    summary_pending = models.BooleanField(default=False)
    summary_error = models.TextField(default="")
    # The lowest turn that the search index may lack; empty when it has them all.
    unindexed_from = models.PositiveIntegerField(null=True, default=1)
    # Why the latest save was refused, when no load was waiting for it.
    refusal = models.TextField(default="")

    # How many received messages have asked for an answer.
    received_count = models.PositiveIntegerField(default=0)
    attendant_until = models.DateTimeField(null=True)
    # The turn that asked for the attendant while it ran.
    handoff_turn = models.PositiveIntegerField(null=True)
    # When the customer wrote the first message that has no answer, and when that becomes a finding.
    waiting_since = models.DateTimeField(null=True)
    answer_due_at = models.DateTimeField(null=True)

    created_at = models.DateTimeField(default=timezone.now)
    last_active_at = models.DateTimeField(default=timezone.now)
    person_name = models.CharField(max_length=200, default="")
    preview = models.CharField(max_length=200, default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_thread_per_name")]
        indexes = [
            models.Index(fields=["project", "last_active_at", "id"], name="thread_by_activity"),
            models.Index(fields=["project", "external_id"], name="thread_by_external_id"),
            models.Index(fields=["project"], name="thread_unindexed", condition=models.Q(unindexed_from__isnull=False)),
            models.Index(
                fields=["project", "waiting_since"],
                name="thread_waiting",
                condition=models.Q(waiting_since__isnull=False),
            ),
            models.Index(fields=["answer_due_at"], name="thread_due", condition=models.Q(answer_due_at__isnull=False)),
        ]

    def get_absolute_url(self) -> str:
        return reverse("thread", args=[self.project.slug, self.pk])

    def has_attendant(self, at: datetime | None = None) -> bool:
        return self.attendant_until is not None and (at or timezone.now()) < self.attendant_until

    def start_waiting(self, since: datetime, now: datetime) -> None:
        self.waiting_since = self.waiting_since or since
        self.answer_due_at = now + _ANSWER_WITHIN

    def stop_waiting(self) -> None:
        self.waiting_since = self.answer_due_at = None

    def hand_to_agent(self, now: datetime) -> None:
        self.attendant_until = None
        if self.waiting_since:
            self.start_waiting(self.waiting_since, now)

    @property
    def label(self) -> str:
        names = [self.workflow_id, self.run_id, self.node_id]
        return self.external_id or " / ".join(name for name in names if name)


class Conversation(models.Model):
    """The turns from `first_turn` to `last_turn`, which stays empty until the close."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="conversations", db_index=False)
    first_turn = models.PositiveIntegerField()
    last_turn = models.PositiveIntegerField(null=True)
    started_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)
    stage = models.CharField(max_length=100, default="")
    tags = PackedField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["thread", "first_turn"], name="one_conversation_per_start")]
