"""The versions of a project's agents."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from memory.models.fields import PackedField
from memory.models.projects import Project


class AgentVersion(models.Model):
    """One prompt, model and set of tools. It is stored once, however many turns use it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="agent_versions", db_index=False)
    # The caller's own name for the version, or a digest.
    version = models.CharField(max_length=100)
    is_named = models.BooleanField(default=False)
    name = models.CharField(max_length=200, default="")
    model = models.CharField(max_length=200, default="")
    created_at = models.DateTimeField(default=timezone.now)
    # The first turn's prompt, with a placeholder for the context. Each turn keeps only the lines that differ.
    prompt = models.TextField(default="")
    template = models.TextField(default="")
    tools = PackedField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name", "version"], name="one_row_per_version")]

    def get_absolute_url(self) -> str:
        return reverse("version", args=[self.project.slug, self.pk])
