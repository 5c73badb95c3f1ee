"""Tool calls, and the index of the facts found in them and in messages."""

from typing import cast

from django.db import models
from django.db.models import Q

from memory.engine.records import ToolCall
from memory.engine.snapshot import Kind, Status
from memory.engine.values import fold
from memory.models.executions import Execution
from memory.models.fields import PackedField, copied_key
from memory.models.projects import Project
from memory.models.threads import Thread


class ToolEvent(models.Model):
    project = copied_key(Project)
    thread = copied_key(Thread)
    execution = models.ForeignKey(Execution, models.CASCADE, related_name="tool_events", db_index=False)
    turn = models.PositiveIntegerField()
    position = models.PositiveIntegerField()
    revision = models.PositiveBigIntegerField()

    name = models.CharField(max_length=255)
    call_id = models.TextField(default="")
    kind = models.CharField(max_length=12)
    status = models.CharField(max_length=10)
    # What the caller said, as opposed to what was judged.
    stated_kind = models.CharField(max_length=12, default="")
    stated_status = models.CharField(max_length=10, default="")
    operator_status = models.CharField(max_length=10, default="")
    kind_basis = models.CharField(max_length=10, default="guess")
    status_basis = models.CharField(max_length=10, default="guess")
    # The position of the sub-agent or sub-workflow that made this call.
    parent = models.PositiveIntegerField(null=True)
    node_type = models.CharField(max_length=200, default="")
    operation = models.CharField(max_length=200, default="")
    description = models.TextField(default="")
    input_hash = models.CharField(max_length=64)
    input_stripped = models.BooleanField(default=False)
    from_run_data = models.BooleanField(default=False)

    at = models.DateTimeField()
    captured_at = models.DateTimeField()
    tool_timestamp = models.DateTimeField(null=True)
    # No record that this call made is open after this, so a load need not look at it.
    open_until = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    duration_ms = models.PositiveBigIntegerField(null=True)

    # `memo` and `evidence` are the capped forms that a load reads; `input` and `output` are whole.
    memo = PackedField()
    evidence = PackedField()
    error = models.TextField(default="")
    stated_error = models.TextField(default="")
    input = PackedField()
    output = PackedField()

    class Meta:
        ordering = ["turn", "position"]
        constraints = [models.UniqueConstraint(fields=["execution", "position"], name="one_event_per_position")]
        indexes = [
            models.Index(fields=["thread", "turn", "position"], name="event_by_turn"),
            models.Index(
                fields=["thread", "turn", "position"], name="event_side_effects", condition=Q(kind="side_effect")
            ),
            models.Index(
                fields=["thread", "input_hash", "turn"], name="event_by_input", condition=Q(kind="side_effect")
            ),
            models.Index(fields=["thread", "open_until"], name="event_still_open", condition=Q(kind="side_effect")),
            models.Index(fields=["project", "status", "name", "execution"], name="event_by_status"),
        ]

    @property
    def is_models_own(self) -> bool:
        return self.status_basis == "model"

    @property
    def may_have_acted(self) -> bool:
        """Unless it is known to have only read, or to have been refused."""
        if self.is_models_own:
            return False
        return self.status != "error" if self.kind == "side_effect" else self.kind_basis == "guess"

    def as_call(self) -> ToolCall:
        return ToolCall(
            name=self.name,
            input=self.input,
            output=self.output,
            call_id=self.call_id,
            kind=cast(Kind, self.stated_kind) or None,
            status=cast(Status, self.operator_status or self.stated_status) or None,
            error=self.stated_error,
            started_at=self.started_at,
            duration_ms=self.duration_ms,
            input_stripped=self.input_stripped,
            from_run_data=self.from_run_data,
            status_basis="operator" if self.operator_status else "model" if self.is_models_own else "caller",
            node_type=self.node_type,
            operation=self.operation,
            description=self.description,
            parent=self.parent,
        )


class FactEntry(models.Model):
    """Where a value was seen. The fact itself, with its key and path, is in that event's or turn's memo."""

    project = copied_key(Project)
    thread = copied_key(Thread)
    execution = models.ForeignKey(Execution, models.CASCADE, related_name="+")
    turn = models.PositiveIntegerField()
    # The tool event's position; empty for a message.
    position = models.PositiveIntegerField(null=True)
    value = models.CharField(max_length=100)

    class Meta:
        indexes = [models.Index(fields=["project", "value", "thread", "turn"], name="fact_by_value")]

    @staticmethod
    def indexed(value: str) -> str:
        return fold(value[:100])[:100]


def latest_calls(project_pk: int, turns: int) -> models.QuerySet[ToolEvent]:
    """Those of a project's latest turns, newest first. No index orders a project's calls, but one orders its turns."""
    latest = Execution.objects.filter(project=project_pk).order_by("-at").values("pk")[:turns]
    return ToolEvent.objects.filter(execution__in=latest).order_by("-execution")
