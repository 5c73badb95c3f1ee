"""Contacts as a workflow names them: by their own ids, which are created on first use."""

from typing import Any

from memory.models.contacts import Contact
from memory.models.projects import Project
from memory.models.threads import Thread
from memory.services.contacts.editing import ensure_contact, find_contact, link_contacts, update_contact
from memory.services.store.transactions import write_transaction

_THREADS_LISTED = 200


def create_or_update(*, project: Project, external_id: str, actor: str, **changes: Any) -> Contact:
    """A change that is refused creates no contact."""
    with write_transaction():
        return update_contact(contact=ensure_contact(project, external_id), actor=actor, **changes)


def link_ids(*, project: Project, external_id: str, other_id: str, actor: str) -> Contact:
    with write_transaction():
        contact, other = ensure_contact(project, external_id), ensure_contact(project, other_id)
        link_contacts(contact=contact, other=other, actor=actor)
    return find_contact(project, external_id)


def linked_ids(contact: Contact) -> list[str]:
    return list(contact.same_person().exclude(pk=contact.pk).order_by("pk").values_list("external_id", flat=True))


def thread_labels(contact: Contact) -> list[str]:
    threads = Thread.objects.filter(contact__in=contact.same_person()).order_by("-last_active_at")
    return [thread.label for thread in threads[:_THREADS_LISTED]]
