"""The index behind the search box. It is derived, and each row goes with the one thing that it was made from."""

from django.db import models

from memory.models.contacts import Contact
from memory.models.executions import Execution
from memory.models.fields import copied_key
from memory.models.projects import Project
from memory.models.threads import Thread


class LookupKey(models.Model):
    class Kind(models.TextChoices):
        # An id or a name, which leads to a thread or a contact, and is matched by its start.
        NAME = "name"
        # A code or a word of a feedback comment, which leads to a turn, and is matched whole.
        VALUE = "value"

    project = copied_key(Project)
    thread = models.ForeignKey(Thread, models.CASCADE, null=True, related_name="+")
    contact = models.ForeignKey(Contact, models.CASCADE, null=True, related_name="+")
    execution = models.ForeignKey(Execution, models.CASCADE, null=True, related_name="+")
    kind = models.CharField(max_length=5, choices=Kind)
    key = models.CharField(max_length=100)

    class Meta:
        indexes = [models.Index(fields=["project", "kind", "key", "execution"], name="lookup_by_key")]
