"""Finds what is still open beyond the calls that a load reads: further back, before a close, or in another thread."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from operator import attrgetter

import msgspec
from django.db.models import Exists, OuterRef, Q, QuerySet

from memory.engine.context.clock import Clock
from memory.engine.context.open_items import is_open, own_ids, standings, trimmed
from memory.engine.context.state import given_ids
from memory.engine.snapshot import CARRIED, CallMemo, PastCall
from memory.models.contacts import Contact
from memory.models.storage import live
from memory.models.threads import Thread
from memory.models.tool_events import FactEntry, ToolEvent
from memory.services.threads.corrected_text import corrected_snapshot, whole_thread
from memory.services.threads.snapshots import SIDE_EFFECTS, Span

_MOST_OPEN = 30
_MOST_NEWS = 150
_COLUMNS = ("thread", "turn", "position", "at", "name", "kind", "status", "input_hash", "memo")


def read_open_calls(
    span: Span, contact: Contact | None, calls: Sequence[PastCall], clock: Clock
) -> tuple[PastCall, ...]:
    """`calls` are those that the load has read. One of another conversation comes back with the turn `CARRIED`."""
    thread, person = span.thread, None if span.thread.is_group else contact
    actions = [call for call in calls if call.kind == "side_effect"]
    unread_before = actions[-SIDE_EFFECTS].turn + 1 if len(actions) >= SIDE_EFFECTS else span.first_turn
    if not (person or unread_before > 1):
        return ()
    found = live.open_actions(thread, person, before_turn=unread_before, now=clock.now, most=_MOST_OPEN)
    # A reset may have dropped all that were found.
    if not (opening := list(_as_calls(span, ToolEvent.objects.filter(pk__in=found))) if found else []):
        return ()
    ids = {FactEntry.indexed(value) for _, call in opening for value in (*own_ids(call), *given_ids(call)[:1])}
    threads = live.threads_of_person(thread, person)
    told = dict([*opening, *_as_calls(span, _news_of(ids, thread, threads, min(call.at for _, call in opening)))])
    ordered = sorted(told.values(), key=attrgetter("at", "place"))
    numbered = [replace(call, position=at) if call.turn == CARRIED else call for at, call in enumerate(ordered)]
    read = {call.place for call in calls}
    still_open = [record for record in standings(numbered, clock).values() if is_open(record, clock.now)]
    return tuple(trimmed(call) for record in still_open for call in record.calls if call.place not in read)


def _news_of(ids: set[str], thread: Thread, thread_pks: list[int], since: datetime) -> QuerySet[ToolEvent]:
    """The later calls that name these ids, such as a cancellation or the lookup that found a charge paid."""
    entries = FactEntry.objects.filter(project=thread.project_id, value__in=ids, thread__in=thread_pks)
    own = entries.filter(execution=OuterRef("execution"), position=OuterRef("position"))
    events = ToolEvent.objects.filter(Q(execution__in=entries.values("execution")), Exists(own), at__gte=since)
    return events.order_by("-at", "-pk")[:_MOST_NEWS]


def _as_calls(span: Span, events: QuerySet[ToolEvent]) -> Iterator[tuple[int, PastCall]]:
    """Each is read as its own thread would send it: nothing from before a reset, and nothing that was forgotten."""
    rows = list(events.values_list("pk", *_COLUMNS))
    others = Thread.objects.filter(pk__in={row[1] for row in rows} - {span.thread.pk}, has_corrections=True)
    spans = {thread.pk: whole_thread(thread) for thread in others}
    for pk, thread_pk, turn, position, at, name, kind, status, digest, memo in rows:
        is_here = thread_pk == span.thread.pk
        if turn <= (span if is_here else spans.get(thread_pk, replace(span, reset_after_turn=0))).reset_after_turn:
            continue
        shown_turn = turn if is_here and turn >= span.first_turn else CARRIED
        call = PastCall(shown_turn, position, at, name, kind, status, digest, msgspec.convert(memo, CallMemo))
        yield pk, corrected_snapshot(spans[thread_pk], calls=(call,)).calls[0] if thread_pk in spans else call
