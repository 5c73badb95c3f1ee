"""API keys, stored as hashes, and their use."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memory.models.fields import PackedField
from memory.models.projects import Project


class Permission(models.TextChoices):
    MEMORY = "memory", _("Load and save memory. This is all that n8n needs.")
    READ = "read", _("Read and export threads and executions.")
    MANAGE = "manage", _("Import, correct, erase, and manage contacts and collections.")


class ApiKey(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="keys")
    name = models.CharField(max_length=100)
    prefix = models.CharField(max_length=12)
    digest = models.CharField(max_length=64, unique=True)
    permissions = PackedField(default=list)
    rate_limit = models.PositiveIntegerField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    # The member who was shown the key.
    created_by = models.CharField(max_length=200, default="")
    last_used_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    @property
    def requests_a_minute(self) -> int:
        return int(self.rate_limit or settings.RATE_LIMIT)

    @property
    def is_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    @property
    def is_active(self) -> bool:
        return self.revoked_at is None and not self.is_expired


class KeyUse(models.Model):
    key = models.ForeignKey(ApiKey, models.CASCADE, related_name="uses", db_index=False)
    day = models.DateField()
    requests = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "day"], name="one_use_row_per_day")]
