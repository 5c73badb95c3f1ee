"""For a form that needs an exact id, and got a phone, a name or a document as people type it."""

from django.utils.translation import gettext as _

from memory.models.contacts import Contact
from memory.models.projects import Project
from memory.services.reports.lookup import contacts_named, threads_named

MOST_OFFERED = 5


def likely_contacts(project: Project, typed: str) -> list[Contact]:
    return list(contacts_named(project, typed).order_by("-pk")[:MOST_OFFERED]) if typed else []


def no_such_id(project: Project, typed: str, *, of_contact: bool) -> str:
    """It never picks one itself, since two people may answer to the same words."""
    if of_contact:
        ids = [contact.external_id for contact in likely_contacts(project, typed)]
    else:
        ids = [thread.external_id for thread in threads_named(project, typed)[:MOST_OFFERED] if thread.external_id]
    if not ids:
        return _("Nothing in this project has this id. Copy it from its page.")
    return _("Nothing has exactly this id. Perhaps you mean: %(ids)s") % {"ids": ", ".join(ids)}
