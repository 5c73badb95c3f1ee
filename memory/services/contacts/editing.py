"""What operators keep on a contact, and linking ids that are one person."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TypeVar

from django.db.models import Q

from memory.engine.errors import Refusal
from memory.engine.profile import added_up
from memory.engine.values import Json, as_text, clean_text, clip, fold, gettext_noop
from memory.models.contacts import Contact, ProfileFact
from memory.models.projects import Project
from memory.models.threads import Thread
from memory.services.contacts.profiles import current_profile, in_force, keep_in_reach
from memory.services.jobs.queue import enqueue
from memory.services.projects.audit import Area, audit
from memory.services.store.transactions import write_transaction
from memory.services.threads.totals import RECOUNT_CONTACTS_JOB

T = TypeVar("T")
MAX_NOTES_CHARS = 20_000
MAX_PROPERTIES = 100
MAX_NAME_CHARS = 80
MAX_VALUE_CHARS = 500
_PROFILE_ROWS = 500
_OPERATOR = ProfileFact.Source.OPERATOR


@dataclass(frozen=True, slots=True)
class Property:
    value: str
    # Only these reach the model that summarizes a conversation.
    for_ai: bool = False


def find_contact(project: Project, external_id: str, *, field: str = "contactId") -> Contact:
    if contact := project.contacts.filter(external_id=clean_text(external_id).strip()).first():
        return contact
    raise Refusal(gettext_noop("This project has no contact with this id."), code="not_found", field=field, status=404)


def ensure_contact(project: Project, external_id: str) -> Contact:
    with write_transaction():
        return Contact.objects.get_or_create(project=project, external_id=external_id)[0]


def profile_with_sources(contact: Contact) -> list[ProfileFact]:
    """The newest value of each key, over all of the person's ids."""
    facts = ProfileFact.objects.filter(contact__in=contact.same_person()).select_related("thread")
    newest: dict[str, ProfileFact] = {}
    for fact in in_force(list(facts.order_by("-pk")[:_PROFILE_ROWS])):
        if (earlier := newest.get(fact.key)) and earlier.value is not None:
            fact.value = added_up([as_text(earlier.value), as_text(fact.value)])
        newest[fact.key] = fact
    return sorted((fact for fact in newest.values() if fact.value is not None), key=lambda fact: fact.key)


def update_contact(
    *,
    contact: Contact,
    actor: str,
    notes: str | None = None,
    properties: Mapping[str, Property | None] | None = None,
    profile: Mapping[str, Json] | None = None,
) -> Contact:
    """Changes only what is given. None as a property's or a profile key's value removes it."""
    if notes is not None and len(notes) > MAX_NOTES_CHARS:
        raise Refusal(gettext_noop("Notes take up to 20,000 characters."), field="notes")
    _check("properties", {name: given and given.value for name, given in (properties or {}).items()})
    _check("profile", profile or {})
    with write_transaction():
        [contact] = _locked(contact)
        changes = {
            _as_held(name, contact.properties): given and {"value": given.value, "forAi": given.for_ai}
            for name, given in _removals_first(properties or {})
        }
        contact.properties = {name: held for name, held in (contact.properties | changes).items() if held}
        if len(contact.properties) > MAX_PROPERTIES:
            raise Refusal(gettext_noop("A contact takes up to 100 properties."), field="properties")
        contact.notes = contact.notes if notes is None else notes.strip()
        contact.is_indexed = False
        contact.save(update_fields=["notes", "properties", "is_indexed"])
        if profile:
            _set_profile(contact, profile)
        audit(contact.project, actor, Area.CONTACT, gettext_noop("Edited contact %(contact)s"), contact=contact.pk)
    return contact


def link_contacts(*, contact: Contact, other: Contact, actor: str) -> None:
    """`other`, and every id already linked to it, become the same person as `contact`."""
    if contact.pk == other.pk:
        raise Refusal(gettext_noop("That is the same id. Give the person's other id."), field="otherContactId")
    with write_transaction():
        lock_links(contact.project_id)
        contact, other = _locked(contact, other)
        if contact.person_id != other.person_id:
            count_people_again(contact.project, list(other.same_person().values_list("pk", flat=True)))
            other.same_person().update(linked_to=contact.person_id)
            keep_in_reach(contact)
            action = gettext_noop("Linked contacts %(contact)s and %(other)s as one person")
            audit(contact.project, actor, Area.CONTACT, action, contact=contact.pk, other=other.pk)


def unlink_contact(*, contact: Contact, actor: str) -> None:
    """The id becomes a person of its own again. The person's other ids stay linked."""
    with write_transaction():
        lock_links(contact.project_id)
        [contact] = _locked(contact)
        others = list(contact.same_person().exclude(pk=contact.pk).order_by("pk").values_list("pk", flat=True))
        if not others:
            return
        head = contact.linked_to_id or others[0]
        Contact.objects.filter(pk__in=others).update(linked_to=head)
        Contact.objects.filter(Q(pk=head) | Q(pk=contact.pk)).update(linked_to=None)
        count_people_again(contact.project, [contact.pk, *others])
        _name_threads_again([contact.pk, *others])
        audit(contact.project, actor, Area.CONTACT, gettext_noop("Unlinked contact %(contact)s"), contact=contact.pk)


def count_people_again(project: Project, contact_pks: list[int]) -> None:
    """After their links have changed, since the report counts linked ids as one customer."""
    enqueue(RECOUNT_CONTACTS_JOB, project=project, payload={"contacts": contact_pks})


def _name_threads_again(contact_pks: list[int]) -> None:
    """A name that an operator set went to the threads of every linked id."""
    given = ProfileFact.objects.filter(contact__in=contact_pks, key="name", source=ProfileFact.Source.OPERATOR)
    names = {clip(as_text(fact.value), 200) for fact in given if fact.value}
    threads = Thread.objects.filter(contact__in=contact_pks, is_group=False, person_name__in=names)
    for thread in threads.select_related("contact"):
        name = current_profile(thread, thread.contact).get("name")
        Thread.objects.filter(pk=thread.pk).update(person_name=clip(as_text(name or ""), 200))


def lock_links(project_pk: int) -> None:
    """Comes before locking a person's ids. Two changes at once could otherwise form a chain, or deadlock."""
    Project.objects.select_for_update(no_key=True).get(pk=project_pk)


def _locked(*contacts: Contact) -> list[Contact]:
    found = Contact.objects.select_for_update(no_key=True).in_bulk([contact.pk for contact in contacts])
    if len(found) < len(contacts):
        raise Refusal(gettext_noop("This project has no contact with this id."), code="not_found", status=404)
    return [found[contact.pk] for contact in contacts]


def _check(field: str, values: Mapping[str, Json]) -> None:
    if len(values) > MAX_PROPERTIES:
        raise Refusal(gettext_noop("A contact takes up to 100 properties."), field=field)
    for name, value in values.items():
        if not name.strip() or len(name) > MAX_NAME_CHARS or len(as_text(value)) > MAX_VALUE_CHARS:
            raise Refusal(gettext_noop("A name takes 1 to 80 characters, and a value up to 500."), field=field)


def _as_held(typed: str, names: Collection[str]) -> str:
    """`Email` is the row `email`, where there is one."""
    return typed if typed in names else next((name for name in names if fold(name) == fold(typed)), typed)


def _removals_first(changes: Mapping[str, T]) -> list[tuple[str, T]]:
    """Removing `Plano` and setting `plano` is one row, whose new value must stay."""
    return sorted(changes.items(), key=lambda change: change[1] not in (None, ""))


def _set_profile(contact: Contact, profile: Mapping[str, Json]) -> None:
    replaced = {fact.key: fact.thread for fact in profile_with_sources(contact)}
    for typed, value in _removals_first(profile):
        key = _as_held(typed, replaced)
        fact = ProfileFact(contact=contact, key=key, value=None if value == "" else value, source=_OPERATOR)
        threads = Thread.objects.filter(contact__in=contact.same_person(), is_group=False)
        origin = replaced.get(key) if fact.value is not None and not contact.project.share_across_namespaces else None
        # Mending what one client's agent was told must not tell it to the others.
        if origin and origin.namespace and not origin.is_group:
            fact.thread, fact.turn, threads = origin, origin.last_turn, threads.filter(namespace=origin.namespace)
        fact.save()
        if key == "name":
            threads.update(person_name=clip(as_text(value or ""), 200))
    keep_in_reach(contact)
