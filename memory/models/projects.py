"""Projects and the people in them."""

from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memory.engine.settings import resolve_settings
from memory.models.fields import PackedField


class Project(models.Model):
    slug = models.SlugField(max_length=50, unique=True)
    name = models.CharField(max_length=100)
    created_at = models.DateTimeField(default=timezone.now)
    # The context settings that differ from the defaults, under their API names.
    settings = PackedField(default=dict)
    # Operators' fixes: tool name → kind.
    tool_kinds = PackedField(default=dict)
    # Pairs of a finding's code and a tool's name.
    muted_findings = PackedField(default=list)
    # The project's own rules, and the settings of its model review, in the forms of engine/review.
    rules = PackedField(default=list)
    review = PackedField(default=dict)
    # The settings of attendants and the gate, in the form of engine/channels/settings.
    channel = PackedField(default=dict)
    # Its outcomes, its own prices and what its client sees, in the form of engine/agents/report_settings.
    report = PackedField(default=dict)
    retention_days = models.PositiveIntegerField(null=True, blank=True)
    idle_close_seconds = models.PositiveIntegerField(null=True, blank=True)
    redact_secrets = models.BooleanField(default=True)
    mask_personal_data = models.BooleanField(default=False)
    # When off, a file in a tool's payload is stored as its kind, size and hash.
    keep_media = models.BooleanField(default=True)
    # Whether what a contact said in one namespace is known in the others.
    share_across_namespaces = models.BooleanField(default=False)
    # Set while an erasure is unfinished. Every request reads this row anyway, so asking costs no query.
    is_erasing = models.BooleanField(default=False)
    # Set while a job deletes it.
    is_deleted = models.BooleanField(default=False)
    # Whether it is connected to its n8n, so that a job completes each saved turn.
    has_n8n = models.BooleanField(default=False)
    # The kinds of connection that get its turns. A load or a save then needs no query to know.
    sends_to = PackedField(default=list)
    webhook_url = models.TextField(blank=True, default="")
    webhook_secret_encrypted = models.TextField(blank=True, default="")

    # Not stored. The dashboard sets it for a request whose reader may not see personal data.
    is_read_masked = False

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return resolve_settings(self.settings)[0].zone


class Role(models.TextChoices):
    CLIENT = "client", _("Client")
    VIEWER = "viewer", _("Viewer")
    OPERATOR = "operator", _("Operator")
    OWNER = "owner", _("Owner")

    def covers(self, needed: "Role") -> bool:
        return Role.values.index(self.value) >= Role.values.index(needed.value)


class Member(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)
    joined_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_project")]


class Invitation(models.Model):
    """A link that works once. With no project, it creates the server's first account."""

    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="invitations")
    role = models.CharField(max_length=10, choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    created_by = models.CharField(max_length=200, default="")
    expires_at = models.DateTimeField()
