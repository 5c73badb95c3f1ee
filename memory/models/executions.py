"""Executions: what was loaded and what was saved."""

import uuid
from zoneinfo import ZoneInfo

from django.db import models
from django.db.models import Q
from django.utils.functional import cached_property

from memory.engine.search.keys import tag_key
from memory.engine.snapshot import Message
from memory.models.agents import AgentVersion
from memory.models.contacts import Contact
from memory.models.context_chains import keep_whole, read_context
from memory.models.fields import PackedField, copied_key
from memory.models.projects import Project
from memory.models.threads import Thread


class SaveStatus(models.TextChoices):
    PENDING = "pending"
    SAVED = "saved"
    MERGED = "merged"
    DUPLICATE = "duplicate"
    REFUSED = "refused"
    MISSING = "missing"


class Execution(models.Model):
    public_id = models.UUIDField(default=uuid.uuid4, unique=True)
    project = copied_key(Project)
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="executions", db_index=False)
    # Who spoke. It differs from the thread's contact in a group.
    contact = models.ForeignKey(Contact, models.CASCADE, null=True, related_name="executions", db_index=False)
    turn = models.PositiveIntegerField()
    at = models.DateTimeField()

    run_id = models.CharField(max_length=255, default="")
    node_id = models.CharField(max_length=255, default="")
    workflow_id = models.CharField(max_length=255, default="")
    message_id = models.CharField(max_length=255, default="")
    run_url = models.TextField(default="")

    loaded_at = models.DateTimeField(null=True)
    context_chars = models.PositiveIntegerField(default=0)
    max_chars = models.PositiveIntegerField(default=0)
    intent = models.CharField(max_length=30, default="")
    # The turn that was still waiting for its save when this one loaded.
    overlaps_turn = models.PositiveIntegerField(null=True)

    save_status = models.CharField(max_length=10, choices=SaveStatus, default=SaveStatus.PENDING)
    save_error = models.TextField(default="")
    saved_at = models.DateTimeField(null=True)
    saved_revision = models.PositiveBigIntegerField(null=True)
    merged_revision = models.PositiveBigIntegerField(null=True)
    matched_by = models.CharField(max_length=20, default="")
    duration_ms = models.PositiveBigIntegerField(null=True)

    # The thread's `received_count` when this turn took its messages. Empty when it took none.
    received_count = models.PositiveIntegerField(null=True)
    # The later turn that took this one's input, because this one gave no answer.
    taken_by_turn = models.PositiveIntegerField(null=True)
    retry_of_turn = models.PositiveIntegerField(null=True)
    # Whether the gate stopped the draft for a finding.
    was_stopped = models.BooleanField(default=False)
    # Whether the thread went to an attendant at this turn.
    handed_off = models.BooleanField(default=False)

    agent_version = models.ForeignKey(
        AgentVersion, models.SET_NULL, null=True, related_name="executions", db_index=False
    )
    # Read from `usage` and `agent`. The cost is in US dollars, and empty when no price is known.
    model = models.CharField(max_length=200, default="")
    tokens = models.PositiveBigIntegerField(default=0)
    cost = models.FloatField(null=True)
    topic = models.CharField(max_length=20, default="")

    tools_captured = models.BooleanField(default=False)
    # The zone that the save named for itself. Empty means the project's.
    time_zone = models.CharField(max_length=64, default="")
    tools_via = models.CharField(max_length=100, default="")
    has_facts = models.BooleanField(default=False)
    rating = models.SmallIntegerField(null=True)
    # What the roll-ups hold for this execution, and whether that is out of date.
    counted = PackedField(default=list)
    needs_counting = models.BooleanField(default=True)

    # Long columns come last, so that SQLite reads the short ones without them.
    tags = PackedField(default=list)
    usage = PackedField(default=dict)
    # The gate's decision, in the form of engine/channels/gate.
    gate = PackedField(default=dict)
    memo = PackedField(default=dict)
    feedback_comment = models.TextField(default="")
    error = models.TextField(default="")
    input = models.TextField(default="")
    output = models.TextField(default="")
    # The agent's own reply, when something else went out, or nothing did.
    withheld_output = models.TextField(default="")
    # Empty when the turn is just its input and its output.
    message_list = PackedField(default=list)
    # Kept for the audit only: metadata, warnings, thinking, the reply as it came, the prompt that n8n recorded.
    extras = PackedField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["thread", "turn"], name="one_execution_per_turn")]
        indexes = [
            models.Index(fields=["project", "at", "id"], name="execution_by_time"),
            models.Index(fields=["thread", "turn"], name="execution_saved", condition=Q(saved_at__isnull=False)),
            models.Index(fields=["thread", "turn"], name="execution_unsaved", condition=Q(saved_at__isnull=True)),
            models.Index(fields=["thread", "turn"], name="execution_with_facts", condition=Q(has_facts=True)),
            models.Index(fields=["run_id", "thread", "turn"], name="execution_by_run"),
            models.Index(fields=["message_id", "thread", "turn"], name="execution_by_message"),
            models.Index(fields=["contact", "at"], name="execution_by_contact", condition=Q(contact__isnull=False)),
            models.Index(fields=["project", "intent", "at"], name="execution_by_intent"),
            models.Index(fields=["save_status", "project", "at"], name="execution_by_save_status"),
            models.Index(fields=["project", "rating", "at"], name="execution_rated", condition=Q(rating__isnull=False)),
            models.Index(
                fields=["agent_version", "at"], name="execution_by_version", condition=Q(agent_version__isnull=False)
            ),
            models.Index(fields=["id"], name="execution_uncounted", condition=Q(needs_counting=True)),
            models.Index(
                fields=["project", "id"], name="execution_uncounted_by_project", condition=Q(needs_counting=True)
            ),
        ]

    def get_absolute_url(self) -> str:
        return f"{self.thread.get_absolute_url()}?turn={self.turn}"

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone) if self.time_zone else self.thread.project.zone

    @property
    def is_saved(self) -> bool:
        return self.saved_at is not None

    @property
    def awaits_retry(self) -> bool:
        return bool(self.gate.get("next") == "retry")

    @property
    def draft(self) -> str:
        return self.withheld_output or self.output

    @property
    def messages(self) -> tuple[Message, ...]:
        """What the customer lived: no withheld draft, and no words that a later turn took."""
        pair = [["user", self.input], ["assistant", self.output]]
        said = self.message_list or [(role, text) for role, text in pair if text.strip()]
        return tuple(Message(role, text) for role, text in said if role != "user" or not self.taken_by_turn)

    def set_messages(self, messages: tuple[Message, ...]) -> None:
        self.message_list = []
        if messages != self.messages:
            self.message_list = [[message.role, message.text] for message in messages]


class Load(models.Model):
    """The exact context that an execution was sent, and all that is needed to build it again."""

    execution = models.OneToOneField(Execution, models.CASCADE, primary_key=True, related_name="load")
    revision = models.PositiveBigIntegerField()
    conversation_start = models.PositiveIntegerField()
    engine_version = models.CharField(max_length=20)
    settings = PackedField()
    # The input, the unsaved turns and what came from outside the thread: none of it has a revision.
    moment = PackedField()
    # The parts of `visual` that the load settles.
    visual = PackedField()
    manifest = PackedField()
    # The context as `context_chains` stores it. Read `context` instead.
    packed_context = models.BinaryField(db_column="context")
    base = models.ForeignKey("self", keep_whole, null=True, related_name="+")

    @cached_property
    def context(self) -> str:
        return read_context(self.pk)


class Tag(models.Model):
    """An index of `Execution.tags`, and of the tags that the execution's conversation was closed with."""

    project = copied_key(Project)
    thread = copied_key(Thread)
    execution = models.ForeignKey(Execution, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    # The name without case, accents or punctuation. Filters and totals go by it.
    key = models.CharField(max_length=100, default="")

    class Meta:
        indexes = [
            models.Index(fields=["project", "key", "execution"], name="tag_by_key"),
            models.Index(fields=["thread", "name"], name="tag_by_thread"),
        ]

    @classmethod
    def on(cls, execution_pk: int, thread: Thread, name: str) -> "Tag":
        return cls(project_id=thread.project_id, thread=thread, execution_id=execution_pk, name=name, key=tag_key(name))
