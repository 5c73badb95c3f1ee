"""Whose memory a request may read. History, search and the count of earlier conversations all ask here."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from memory.engine.requests.names import ThreadName, read_id, read_thread_name
from memory.engine.values import JsonObject
from memory.models.contacts import Contact
from memory.models.projects import Project
from memory.models.threads import Thread
from memory.services.threads.locking import find_thread
from memory.services.threads.speakers import shared_thread


@dataclass(frozen=True, slots=True)
class Scope:
    thread: ThreadName | None
    contact_id: str = ""
    namespace: str = ""


def read_scope(body: JsonObject) -> Scope | None:
    """None when the body names nobody."""
    contact_id = read_id(body, "contactId")
    if read_id(body, "threadId") or body.get("scope") not in (None, "", "thread"):
        name = read_thread_name(body)
        return Scope(name, contact_id, name.namespace)
    return Scope(None, contact_id, read_id(body, "namespace")) if contact_id else None


def threads_in(project: Project, scope: Scope, *, follow_contact: bool) -> QuerySet[Thread]:
    """The named thread and the contact's own threads. With `follow_contact`, a thread brings its contact along."""
    thread = find_thread(project, scope.thread) if scope.thread else None
    contact = project.contacts.filter(external_id=scope.contact_id).first() if scope.contact_id else None
    wanted = Q(pk=thread.pk) if thread else Q(pk__in=[])
    if thread and thread.is_group:
        # What a member said in private stays out of the group.
        return Thread.objects.filter(wanted)
    if thread and thread.contact:
        if scope.contact_id and (contact is None or contact.person_id != thread.contact.person_id):
            raise shared_thread("Send the contactId that load and save were given.")
        contact = thread.contact if follow_contact else contact
    if contact:
        is_everywhere = project.share_across_namespaces and not (scope.thread or scope.namespace)
        wanted |= own_threads(contact, None if is_everywhere else scope.namespace)
    return Thread.objects.filter(wanted)


def own_threads(contact: Contact, namespace: str | None) -> Q:
    """A group's thread is nobody's own."""
    own = Q(contact__in=list(contact.same_person().values_list("pk", flat=True)), is_group=False)
    return own if namespace is None else own & Q(namespace=namespace)
