"""Named reference notes."""

import uuid

from django.db import models
from django.urls import reverse
from django.utils import timezone

from memory.models.fields import PackedField
from memory.models.projects import Project


class Collection(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="collections", db_index=False)
    name = models.CharField(max_length=100)
    # New at every change to the notes, so that each process knows when its index of them is old.
    version = models.UUIDField(default=uuid.uuid4)
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_collection_per_name")]

    def get_absolute_url(self) -> str:
        return reverse("collection", args=[self.project.slug, self.pk])


class Note(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="notes")
    title = models.CharField(max_length=200, default="")
    # The file that the note came from. Uploading that file again replaces its notes.
    source = models.CharField(max_length=200, default="")
    changed_at = models.DateTimeField(default=timezone.now)
    tags = PackedField(default=list)
    text = models.TextField()

    def get_absolute_url(self) -> str:
        return reverse("note", args=[self.collection.project.slug, self.collection_id, self.pk])
