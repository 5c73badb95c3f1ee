"""Outside services that a project is connected to, and what Mem0 last said of each contact."""

from django.db import models

from memory.models.contacts import Contact
from memory.models.fields import PackedField
from memory.models.projects import Project


class Connection(models.Model):
    class Kind(models.TextChoices):
        TESS = "tess"
        MEM0 = "mem0"
        # The Redis or the PostgreSQL table of n8n's own memory nodes.
        CHAT_MEMORY = "chat_memory"

    project = models.ForeignKey(Project, models.CASCADE, related_name="connections", db_index=False)
    kind = models.CharField(max_length=12, choices=Kind)
    # Without its password, which is the secret.
    url = models.CharField(max_length=500)
    secret_encrypted = models.TextField(default="")
    settings = PackedField(default=dict)
    # How far a chat memory has been read. It holds digests of sessions, and no ids.
    position = PackedField(default=dict)
    next_read_at = models.DateTimeField(null=True)
    succeeded_at = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)
    error = PackedField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "kind"], name="one_connection_per_kind")]


class OutsideMemory(models.Model):
    """It exists before anything is sent under its `user_id`, so an erasure knows every id to delete there."""

    contact = models.ForeignKey(Contact, models.CASCADE, related_name="outside_memories", db_index=False)
    user_id = models.CharField(max_length=520)
    fetched_at = models.DateTimeField(null=True)
    # In the form of `Remembered`.
    memories = PackedField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["contact", "user_id"], name="one_memory_per_user")]
