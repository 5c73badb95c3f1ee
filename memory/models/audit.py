"""Who did what, when."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memory.models.fields import PackedField
from memory.models.projects import Project


class AuditEvent(models.Model):
    """Never edited, and never holds a customer's words or ids: threads and contacts are named by row number."""

    class Area(models.TextChoices):
        SIGN_IN = "signin", _("Sign-ins")
        KEY = "key", _("API keys")
        MEMBER = "member", _("Members")
        SETTINGS = "settings", _("Settings")
        CORRECTION = "correction", _("Corrections")
        FINDING = "finding", _("Findings")
        CONTACT = "contact", _("Contacts")
        KNOWLEDGE = "knowledge", _("Knowledge")
        IMPORT = "import", _("Imports")
        EXPORT = "export", _("Exports")
        ERASURE = "erasure", _("Erasures")

    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="audit_events", db_index=False)
    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=200)
    area = models.CharField(max_length=20, choices=Area)
    # An untranslated sentence with %(name)s placeholders, filled from `details` in the reader's language.
    action = models.TextField()
    details = PackedField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["project", "at", "id"], name="audit_by_time")]
