"""The records of an export. An execution's record stands alone: it has all that is needed to restore it."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import groupby
from typing import Any, TypeVar

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet

from memory.engine.values import JsonObject
from memory.models.collections import Note
from memory.models.contacts import Contact, ProfileFact
from memory.models.corrections import Correction
from memory.models.executions import Execution
from memory.models.findings import Finding
from memory.models.received import ReceivedMessage
from memory.models.summaries import Summary
from memory.models.threads import Conversation, Thread
from memory.models.tool_events import FactEntry
from memory.services.export.rows import dump_row
from memory.services.export.selection import Selection, id_batches
from memory.services.reports.audit_payload import execution_json

T = TypeVar("T")
# Small, because one execution may hold megabytes of tool output.
_BATCH = 25


def audit_payloads(selection: Selection) -> Iterator[JsonObject]:
    """By thread, then by turn."""
    for executions in _batches(selection):
        yield from map(execution_json, executions)


def restorable_records(selection: Selection) -> Iterator[JsonObject]:
    for executions in _batches(selection):
        records = _execution_records(executions)
        yield from map(_without_other_people, records) if selection.is_of_one_person else records
    yield from _thread_records(selection.threads)
    silent = selection.contacts.exclude(Exists(Execution.objects.filter(contact=OuterRef("pk"))))
    for ids in id_batches(silent.order_by("pk"), _BATCH):
        yield from ({"type": "contact", **contact} for contact in _contacts(ids).values())
    if selection.is_whole_project:
        yield from _collection_records(selection)


def _without_other_people(record: JsonObject) -> JsonObject:
    """A group's thread names whoever spoke first, with their notes and profile."""
    stored = record["restore"]
    if stored["thread"]["isGroup"] and stored["thread"]["contact"] != stored["contact"]:
        stored["thread"]["contact"] = None
    return record


def _batches(selection: Selection) -> Iterator[list[Execution]]:
    findings = Prefetch("findings", Finding.objects.order_by("pk"))
    parts = ("thread__project", "thread__contact", "contact", "agent_version", "load", "tool_events", findings)
    for ids in id_batches(selection.executions.order_by("thread_id", "turn"), _BATCH):
        executions = list(Execution.objects.filter(pk__in=ids).order_by("thread_id", "turn").prefetch_related(*parts))
        if executions:
            yield executions
        # Prefetched rows point back at their execution, and such cycles pile up until a full garbage collection.
        for execution in executions:
            vars(execution).clear()


def _execution_records(executions: list[Execution]) -> Iterator[JsonObject]:
    ids = [execution.pk for execution in executions]
    turns = {pk: [execution.turn for execution in own] for pk, own in groupby(executions, lambda e: e.thread_id)}

    def within(condition: Callable[[list[int]], Q]) -> Q:
        return reduce(operator.or_, (Q(thread=pk) & condition(own) for pk, own in turns.items()))

    overlapping = within(lambda own: Q(first_turn__lte=own[-1]) & (Q(last_turn=None) | Q(last_turn__gte=own[0])))
    conversations = _by(Conversation.objects.filter(overlapping), "thread_id")
    of_turns = Summary.objects.filter(within(lambda own: Q(covers_turn__in=own))).select_related("conversation")
    summaries = _by(of_turns.order_by("pk"), "thread_id", "covers_turn")
    corrections = _by(Correction.objects.filter(within(lambda own: Q(after_turn__in=own))), "thread_id", "after_turn")
    profile = _by(ProfileFact.objects.filter(execution__in=ids).select_related("contact"), "execution_id")
    entries = FactEntry.objects.filter(execution__in=ids).values_list("execution", "position", "value", named=True)
    indexed = _by(entries.order_by("pk"), "execution")
    received = _by(
        ReceivedMessage.objects.filter(execution__in=ids).select_related("contact").order_by("pk"), "execution_id"
    )
    contacts = _contacts({pk for e in executions for pk in (e.contact_id, e.thread.contact_id) if pk})

    for execution in executions:
        thread, turn, load = execution.thread, execution.turn, getattr(execution, "load", None)
        own = [c for c in conversations[thread.pk] if c.first_turn <= turn <= (c.last_turn or turn)]
        restore = {
            "thread": _thread(thread, contacts, with_preview=turn == thread.last_turn),
            "contact": contacts.get(execution.contact_id),
            "execution": dump_row(execution, without=("input", "output", "extras")),
            "extras": list(execution.extras),
            "load": dump_row(load, without=("manifest",)) if load else None,
            "toolEvents": [dump_row(event, without=("input", "output")) for event in execution.tool_events.all()],
            "findings": [dump_row(finding) for finding in execution.findings.all()],
            "received": [_received(message) for message in received[execution.pk]],
            "agentVersion": execution.agent_version and dump_row(execution.agent_version),
            "indexed": [[entry.position, entry.value] for entry in indexed[execution.pk]],
            **_history(own, summaries[thread.pk, turn], corrections[thread.pk, turn], profile[execution.pk]),
        }
        yield {"type": "execution", **execution_json(execution), "restore": restore}


def _thread_records(threads: QuerySet[Thread]) -> Iterator[JsonObject]:
    """What belongs to no execution: its turn has passed retention, or an operator set it on the thread."""

    def of_a_missing_turn(rows: QuerySet[Any], turn_field: str) -> QuerySet[Any]:
        return rows.exclude(Exists(Execution.objects.filter(thread=OuterRef("thread"), turn=OuterRef(turn_field))))

    for ids in id_batches(threads.order_by("pk"), 4 * _BATCH):
        summaries = of_a_missing_turn(Summary.objects.filter(thread__in=ids), "covers_turn")
        corrections = of_a_missing_turn(Correction.objects.filter(thread__in=ids), "after_turn")
        profile = ProfileFact.objects.filter(thread__in=ids, execution=None).select_related("contact")
        loose: list[Any] = [
            _by(rows, "thread_id") for rows in (summaries.select_related("conversation"), corrections, profile)
        ]
        waiting = _by(ReceivedMessage.objects.filter(thread__in=ids, execution=None).order_by("pk"), "thread_id")
        is_empty = ~Exists(Execution.objects.filter(thread=OuterRef("pk")))
        found = list(
            Thread.objects.filter(is_empty | Q(pk__in={pk for rows in (*loose, waiting) for pk in rows}), pk__in=ids)
        )
        contacts = _contacts({thread.contact_id for thread in found if thread.contact_id})
        for thread in found:
            history = _history([], *(rows[thread.pk] for rows in loose))
            history["received"] = [_received(message) for message in waiting[thread.pk]]
            yield {"type": "thread", "restore": {"thread": _thread(thread, contacts, with_preview=True), **history}}


def _collection_records(selection: Selection) -> Iterator[JsonObject]:
    for collection in selection.project.collections.all():
        yield {"type": "collection", **dump_row(collection)}
        for ids in id_batches(collection.notes.order_by("pk"), _BATCH):
            for note in Note.objects.filter(pk__in=ids).order_by("pk"):
                yield {"type": "note", "collection": collection.name, **dump_row(note)}


def _thread(thread: Thread, contacts: dict[int | None, JsonObject], *, with_preview: bool) -> JsonObject:
    # The preview quotes the last turn, which a filtered export may not cover.
    return dump_row(thread, without=() if with_preview else ("preview",)) | {"contact": contacts.get(thread.contact_id)}


def _history(
    conversations: list[Conversation], summaries: list[Summary], corrections: list[Correction], facts: list[ProfileFact]
) -> JsonObject:
    return {
        "conversations": [dump_row(conversation) for conversation in conversations],
        "summaries": [dump_row(s) | {"conversation": s.conversation and dump_row(s.conversation)} for s in summaries],
        "corrections": [dump_row(correction) | {"sequence": correction.pk} for correction in corrections],
        "profileFacts": [_fact(fact) | {"contactId": fact.contact and fact.contact.external_id} for fact in facts],
    }


def _contacts(ids: Iterable[int]) -> dict[int | None, JsonObject]:
    contacts = list(Contact.objects.filter(pk__in=ids).select_related("linked_to").order_by("pk"))
    by_operators = _by(ProfileFact.objects.filter(contact__in=contacts, thread=None), "contact_id")
    return {
        contact.pk: dump_row(contact)
        | {"linkedTo": contact.linked_to and dump_row(contact.linked_to)}
        | {"profileFacts": [_fact(fact) for fact in by_operators[contact.pk]]}
        for contact in contacts
    }


def _received(message: ReceivedMessage) -> JsonObject:
    return dump_row(message) | {"contactId": message.contact and message.contact.external_id}


def _fact(fact: ProfileFact) -> JsonObject:
    return dump_row(fact) | {"sequence": fact.pk}


def _by(rows: Iterable[T], *names: str) -> defaultdict[object, list[T]]:
    groups, key = defaultdict[object, list[T]](list), operator.attrgetter(*names)
    for row in rows:
        groups[key(row)].append(row)
    return groups
