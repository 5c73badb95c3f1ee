"""Who may speak in a thread."""

from memory.engine.errors import Refusal
from memory.engine.values import gettext_noop
from memory.models.contacts import Contact, ProfileFact
from memory.models.storage import live
from memory.models.summaries import CONVERSATION_JOB
from memory.models.threads import Thread
from memory.services.threads.writer import ThreadWriter


def shared_thread(advice: str) -> Refusal:
    return Refusal(
        gettext_noop(
            "This thread belongs to another contact, and one customer's memory must not reach another. %(advice)s"
        )
        % {"advice": advice},
        code="shared_thread",
        field="contactId",
        status=409,
    )


def admit_contact(writer: ThreadWriter, contact_id: str, *, group: bool) -> Contact | None:
    """Who is speaking. A second person is refused unless the request says that it is a group."""
    thread = writer.thread
    if group and not thread.is_group:
        _make_group(thread)
    if not contact_id:
        return None if thread.is_group else thread.contact
    contact = live.contact_named(thread.project_id, contact_id)
    contact = contact or Contact.objects.get_or_create(project_id=thread.project_id, external_id=contact_id)[0]
    if thread.contact_id is None:
        thread.contact = contact
        if not thread.is_group:
            ProfileFact.objects.filter(thread=thread, contact=None).update(contact=contact)
    elif thread.contact_id != contact.pk and not group and not contact.same_person().filter(pk=thread.contact_id):
        raise shared_thread(
            gettext_noop("Give each customer their own threadId, or send group: true if this is a group chat.")
        )
    return contact


def _make_group(thread: Thread) -> None:
    """A conversation's summary may retell the first speaker's notes. Extracts stand in until the next close."""
    thread.is_group = True
    if thread.contact_id is not None:
        thread.jobs.filter(kind=CONVERSATION_JOB).delete()
        thread.summaries.exclude(conversation=None).delete()
