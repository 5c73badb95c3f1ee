"""Operators' changes to what a thread remembers."""

from django.db import models
from django.utils import timezone

from memory.models.projects import Project
from memory.models.threads import Thread


class Correction(models.Model):
    class Action(models.TextChoices):
        PIN = "pin"
        CORRECT = "correct"
        FORGET = "forget"
        RESET = "reset"

    class Target(models.TextChoices):
        FACT = "fact"
        MESSAGE = "message"
        SUMMARY = "summary"
        THREAD = "thread"

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="corrections")
    action = models.CharField(max_length=10, choices=Action)
    target = models.CharField(max_length=10, choices=Target)
    key = models.TextField(default="")
    value = models.TextField(default="")
    replacement = models.TextField(default="")
    # The message's turn and role.
    turn = models.PositiveIntegerField(default=0)
    role = models.CharField(max_length=10, default="")

    after_turn = models.PositiveIntegerField()
    revision = models.PositiveBigIntegerField()
    made_by = models.CharField(max_length=200)
    made_at = models.DateTimeField(default=timezone.now)
    undone_revision = models.PositiveBigIntegerField(null=True)
    undone_by = models.CharField(max_length=200, default="")
    undone_at = models.DateTimeField(null=True)


class ToolKindFix(models.Model):
    """Who set a tool's kind, and when. `Project.tool_kinds` holds the fixes in force, for loads to read."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tool_kind_fixes")
    tool = models.CharField(max_length=255)
    kind = models.CharField(max_length=12)
    made_by = models.CharField(max_length=200)
    made_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "tool"], name="one_fix_per_tool")]
