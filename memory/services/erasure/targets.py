"""What an erasure was asked for, and what of it this project holds."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.db.models import F, Min, Q, QuerySet

from memory.engine.errors import Refusal
from memory.engine.privacy.mentions import Mentions, identifiers_in
from memory.engine.requests.names import blank_names, read_plain_id, read_thread_name
from memory.engine.spellings import canonical
from memory.engine.values import JsonObject, whole_number
from memory.models.contacts import Contact
from memory.models.executions import Execution
from memory.models.projects import Project
from memory.models.received import ReceivedMessage
from memory.models.threads import Thread


@dataclass(frozen=True, slots=True)
class Target:
    project: Project
    threads: QuerySet[Thread]
    contacts: Sequence[Contact] = ()
    # The ids that were asked for. A refused request may bear one that no thread does.
    thread_id: str = ""
    contact_id: str = ""

    @property
    def in_groups(self) -> QuerySet[Execution]:
        """The contact's turns in threads that stay."""
        theirs = spoken_by([contact.pk for contact in self.contacts])
        return Execution.objects.filter(theirs).exclude(thread__in=self.threads)

    def groups(self) -> list[tuple[int, int]]:
        """Each thread that stays, and the first turn that has the contact's words, or would have had."""
        waiting = ReceivedMessage.objects.filter(contact__in=self.contacts, execution=None)
        first_turns = dict(waiting.exclude(thread__in=self.threads).values_list("thread", F("thread__last_turn") + 1))
        return list((first_turns | dict(self.in_groups.values_list("thread").annotate(Min("turn")))).items())

    def count_executions(self) -> int:
        return Execution.objects.filter(thread__in=self.threads).count() + self.in_groups.count()


def spoken_by(contact_pks: Collection[int]) -> Q:
    """Their turns, and in a group those that took a message of theirs with someone else's."""
    taken = ReceivedMessage.objects.filter(contact__in=contact_pks, thread__is_group=True).exclude(execution=None)
    return Q(contact__in=contact_pks) | Q(pk__in=list(taken.values_list("execution", flat=True)))


def named_target(project: Project, body: JsonObject) -> Target:
    thread_id, contact_id = read_plain_id(body, "threadId"), read_plain_id(body, "contactId")
    names_one = body.get("scope") or read_plain_id(body, "namespace") or "namespace" in blank_names(body)
    if contact_id and (thread_id or body.get("scope") or read_plain_id(body, "namespace")):
        detail = "Send either threadId or contactId: an erasure cannot be undone, so it does not guess which you meant."
        raise Refusal(detail, field="contactId")
    if contact_id:
        if contact := project.contacts.filter(external_id=contact_id).first():
            return contact_target(contact)
        return Target(project, Thread.objects.filter(pk__in=_ownerless(project, [contact_id])), contact_id=contact_id)
    if names_one:
        return Target(project, project.threads.filter(key=read_thread_name(body).key), thread_id=thread_id)
    if not thread_id:
        raise Refusal("Send the threadId or the contactId to erase.", code="missing_id", field="threadId")
    return Target(project, project.threads.filter(external_id=thread_id), thread_id=thread_id)


def thread_target(thread: Thread) -> Target:
    return Target(thread.project, Thread.objects.filter(pk=thread.pk))


def contact_target(contact: Contact) -> Target:
    """With every id that is linked to it. A group thread stays, without this person's turns."""
    person = list(contact.same_person())
    ownerless = _ownerless(contact.project, [alias.external_id for alias in person])
    threads = Thread.objects.filter(Q(contact__in=person, is_group=False) | Q(pk__in=ownerless))
    return Target(contact.project, threads, person)


def _ownerless(project: Project, contact_ids: list[str]) -> list[int]:
    """Threads that were sent no contactId, and bear one of these ids or its phone or email in another spelling."""
    threads = project.threads.filter(contact=None, is_group=False)
    # Contact 42 and conversation 42 are often two counters, and two people.
    same = [name for name in contact_ids if whole_number(name, digits=7) is None]
    found = list(threads.filter(external_id__in=same).values_list("pk", flat=True))
    if values := {value for name in contact_ids for value in identifiers_in(name)}:
        mentions, keys = Mentions(values), set(map(canonical, values))
        for pk, name in threads.values_list("pk", "external_id").iterator():
            # An id that holds two phones may be a chat between two people.
            if mentions.are_in(name.encode()) and {canonical(name), *map(canonical, identifiers_in(name))} & keys:
                found += [pk] if len(identifiers_in(name)) == 1 else []
    return found
