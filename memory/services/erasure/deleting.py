"""Deleting in small transactions, so that loads and saves go on in between."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q

from memory.models.contacts import Contact, ProfileFact
from memory.models.executions import Execution
from memory.models.threads import Thread
from memory.services.store.transactions import write_transaction

BATCH = 100


def delete_unused_contacts(contact_pks: Collection[int]) -> int:
    """Of these people, those of whom nothing is left but their ids. What an operator wrote of one keeps them."""
    deleted = 0
    for contact in Contact.objects.filter(pk__in=contact_pks):
        with write_transaction():
            person = list(contact.same_person().select_for_update().order_by("pk"))
            rows = (model.objects.filter(contact=OuterRef("pk")) for model in (Thread, Execution, ProfileFact))
            in_use = contact.same_person().filter(Q(*map(Exists, rows), _connector=Q.OR)).exists()
            if not in_use and not any(alias.notes or alias.properties for alias in person):
                contact.same_person().delete()
                deleted += len(person)
    return deleted
