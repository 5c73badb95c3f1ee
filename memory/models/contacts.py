"""End users and what is known of them."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from memory.models.fields import PackedField
from memory.models.projects import Project


class Contact(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="contacts", db_index=False)
    external_id = models.CharField(max_length=255)
    # Ids that are one person all point at one of them, which points at nobody.
    linked_to = models.ForeignKey("self", models.SET_NULL, null=True, related_name="aliases")
    # The customer's other WhatsApp address, once one event has shown both the phone and the id that hides it.
    channel_twin = models.CharField(max_length=255, default="")
    notes = models.TextField(blank=True, default="")
    properties = PackedField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    # Whether the search box's keys have what an operator last wrote.
    is_indexed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "external_id"], name="one_contact_per_id")]
        indexes = [
            models.Index(fields=["project", "created_at", "id"], name="contact_by_time"),
            models.Index(fields=["id"], name="contact_unindexed", condition=models.Q(is_indexed=False)),
        ]

    def get_absolute_url(self) -> str:
        return reverse("contact", args=[self.project.slug, self.pk])

    @property
    def person_id(self) -> int:
        return self.linked_to_id or self.pk

    def same_person(self) -> models.QuerySet["Contact"]:
        return Contact.objects.filter(models.Q(pk=self.person_id) | models.Q(linked_to=self.person_id))


class ProfileFact(models.Model):
    """One value of a profile. The newest row for a key holds; the older ones are its history."""

    class Source(models.TextChoices):
        CALLER = "caller"
        USER = "user"
        OPERATOR = "operator"

    # With no contact, the thread is its own contact. With no execution, an operator set the value.
    contact = models.ForeignKey(Contact, models.CASCADE, null=True, related_name="profile_facts")
    thread = models.ForeignKey("Thread", models.CASCADE, null=True, related_name="profile_facts")
    execution = models.ForeignKey("Execution", models.CASCADE, null=True, related_name="profile_facts")
    turn = models.PositiveIntegerField(default=0)
    key = models.CharField(max_length=200)
    # None withdraws the key.
    value = PackedField()
    source = models.CharField(max_length=10, choices=Source)
    at = models.DateTimeField(default=timezone.now)
