"""Writes the search box's keys. It runs behind the saves, with the totals, so that a live turn pays nothing for it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db.models import Exists, OuterRef
from django.db.models.functions import Left

from memory.engine.search.keys import code_keys, name_keys, word_keys
from memory.engine.values import Json, as_text
from memory.models.contacts import Contact, ProfileFact
from memory.models.executions import Execution
from memory.models.lookup import LookupKey
from memory.models.storage import sql
from memory.models.threads import Thread
from memory.models.tool_events import FactEntry
from memory.services.store.transactions import write_transaction

NAME, VALUE = LookupKey.Kind.NAME, LookupKey.Kind.VALUE
_READ_CHARS = 20_000
_CONTACTS_PER_BATCH = 100


def index_turns(execution_pks: Sequence[int]) -> None:
    """For turns that the caller has locked, with their threads."""
    facts, names = defaultdict(list), defaultdict[int | None, set[str]](set)
    for pk, value in FactEntry.objects.filter(execution__in=execution_pks).values_list("execution", "value"):
        facts[pk].append(value)
    for fact in ProfileFact.objects.filter(execution__in=execution_pks):
        names[fact.execution_id] |= _profile_keys(fact.key, fact.value)
    keys: list[LookupKey] = []
    executions = Execution.objects.filter(pk__in=execution_pks)
    said = (Left("input", _READ_CHARS), Left("output", _READ_CHARS), "message_list")
    for pk, project, comment, asked, replied, listed in executions.values_list(
        "pk", "project", "feedback_comment", *said
    ):
        texts = [text for _, text in listed] or [asked, replied]
        # A fact that is its own key is found in the index of facts.
        values = code_keys([*texts, comment]) | code_keys(facts[pk]).difference(facts[pk]) | {*word_keys(comment)}
        keys += [*_keys(project, NAME, names[pk], execution_id=pk), *_keys(project, VALUE, values, execution_id=pk)]
    threads = Thread.objects.filter(pk__in=executions.values("thread"))
    # A thread's id never changes.
    new = threads.exclude(Exists(LookupKey.objects.filter(thread=OuterRef("pk"))))
    for pk, project, external_id, workflow_id in new.values_list("pk", "project", "external_id", "workflow_id"):
        keys += _keys(project, NAME, name_keys(external_id or workflow_id), thread_id=pk)
    LookupKey.objects.filter(execution__in=execution_pks).delete()
    sql.insert(*keys)


def index_contacts() -> bool:
    """One batch of the contacts that are new or were edited. Says whether more may be left."""
    if not (pks := list(Contact.objects.filter(is_indexed=False).values_list("pk", flat=True)[:_CONTACTS_PER_BATCH])):
        return False
    with write_transaction():
        contacts = list(Contact.objects.filter(pk__in=pks).select_for_update(skip_locked=True, no_key=True))
        # What the customer said is indexed with its turn. These are the values that an operator set.
        profiles = defaultdict[int | None, dict[str, Json]](dict)
        for fact in ProfileFact.objects.filter(contact__in=contacts, execution=None).order_by("pk"):
            profiles[fact.contact_id][fact.key] = fact.value
        keys: list[LookupKey] = []
        for contact in contacts:
            values = {name: held["value"] for name, held in contact.properties.items()} | profiles[contact.pk]
            names = name_keys(contact.external_id).union(*map(_profile_keys, values, values.values()))
            keys += _keys(contact.project_id, NAME, names, contact_id=contact.pk)
        LookupKey.objects.filter(contact__in=contacts).delete()
        sql.insert(*keys)
        Contact.objects.filter(pk__in=[contact.pk for contact in contacts]).update(is_indexed=True)
    return len(contacts) == _CONTACTS_PER_BATCH


def _profile_keys(key: str, value: Json) -> set[str]:
    text = "" if value is None else as_text(value)
    return name_keys(text) if key == "name" else code_keys([text])


def _keys(project_pk: int, kind: str, keys: Iterable[str], **owner: int) -> list[LookupKey]:
    return [LookupKey(project_id=project_pk, kind=kind, key=key, **owner) for key in keys if key]
