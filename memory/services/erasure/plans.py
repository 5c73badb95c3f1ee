"""An erasure's plan: all that is needed to finish it after a crash. It is the payload of the erasure's job."""

from collections.abc import Iterable

import msgspec
from django.db.models import Q, QuerySet

from memory.engine.privacy.mentions import Mentions, identifiers_in, identifiers_of_id, name_length
from memory.engine.values import Json, as_text
from memory.models.contacts import Contact, ProfileFact
from memory.models.received import ReceivedMessage
from memory.models.threads import Thread
from memory.services.erasure.deleting import is_known_without
from memory.services.erasure.searching import stored_text
from memory.services.erasure.targets import Target


class Identity(msgspec.Struct, rename="camel"):
    """What to look for in other people's threads."""

    # Ids, phones, documents, emails and a full name that nobody else here has. They are blanked.
    own: list[str] = []
    # A first name, and values that another customer has too. They may mean someone else, so they are only reported.
    doubtful: list[str] = []
    # Where to look. None is everywhere.
    namespaces: list[str] | None = None


class Plan(msgspec.Struct, rename="camel"):
    project: int
    threads: list[int]
    contacts: list[int]
    # Each thread that stays without the person's turns, and the first of those turns.
    groups: list[tuple[int, int]]
    perhaps_unused: list[int]
    identity: Identity = msgspec.field(default_factory=Identity)
    # The profile's values that go, and the contacts whose stored contexts may hold them.
    lost_profile: dict[str, list[Json]] = {}
    profile_readers: list[int] = []
    # Threads that bear an erased id and stay.
    namesakes: list[int] = []
    actor: str = ""

    def other_threads(self) -> QuerySet[Thread]:
        return _threads_within(self.project, self.identity.namespaces).exclude(pk__in=self.threads)


def identity_of(target: Target) -> Identity:
    """Empty for a thread whose contact stays, since it is then a conversation that is erased and not a person."""
    threads = list(target.threads.select_related("contact"))
    thread_pks, is_person = [thread.pk for thread in threads], bool(target.contacts or target.contact_id)
    private = [thread for thread in threads if not thread.is_group]
    contacts = [*target.contacts, *(thread.contact for thread in private if thread.contact and not is_person)]
    if not is_person and any(is_known_without(contact, threads=thread_pks) for contact in contacts):
        return Identity()
    going = Q(thread__in=private) | Q(contact__in=contacts)
    facts = list(ProfileFact.objects.filter(going).values_list("key", "value"))
    # A profile is recorded with a turn, and a customer who waits has had none.
    waiting = ReceivedMessage.objects.filter(going, execution=None).values_list("profile", flat=True)
    facts += [fact for profile in waiting for fact in profile.items()]
    names = {as_text(value) for key, value in facts if key == "name" and value}
    given = [*(value for _, value in facts), *(contact.properties for contact in contacts)]
    values = {
        *(value for thread in private for value in identifiers_of_id(thread.external_id)),
        *(value for contact in contacts for value in identifiers_of_id(contact.external_id)),
        *(found for value in given for found in identifiers_in(as_text(value))),
        *(name for name in names if name_length(name) > 1),
    }
    namespaces = None if is_person else list({thread.namespace for thread in threads})
    others = _threads_within(target.project.pk, namespaces).exclude(pk__in=thread_pks)
    other_contacts = target.project.contacts.exclude(pk__in=[contact.pk for contact in contacts])
    other_facts = ProfileFact.objects.filter(Q(thread__in=others) | Q(thread=None, contact__in=other_contacts))
    shared = _held_in(
        values,
        stored_text(others, ["external_id"]),
        stored_text(other_contacts if is_person else Contact.objects.none(), ["external_id"]),
        stored_text(other_facts.exclude(going), ["value"]),
    )
    first_names = {name for name in names if name_length(name) == 1}
    return Identity(sorted(values - shared), sorted(shared | first_names), namespaces)


def _held_in(values: set[str], *tables: Iterable[tuple[int, bytes]]) -> set[str]:
    any_of_them = Mentions(values)
    rows = {stored for table in tables if values for _, stored in table if any_of_them.are_in(stored)}
    return {value for value in values if any(map(Mentions([value]).are_in, rows))}


def _threads_within(project_pk: int, namespaces: list[str] | None) -> QuerySet[Thread]:
    threads = Thread.objects.filter(project=project_pk)
    return threads if namespaces is None else threads.filter(namespace__in=namespaces)
