"""Stores a turn's tool calls, and indexes the values in them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import cast

import msgspec
from django.db.models import Case, F, Q, When

from memory.engine.context.open_items import open_until
from memory.engine.precompute import call_evidence, call_memo
from memory.engine.privacy import redact
from memory.engine.privacy.media import without_media
from memory.engine.records import JudgedCall, ToolCall
from memory.engine.snapshot import CallMemo, Fact, Kind, PastCall, Status
from memory.engine.tools import judge
from memory.engine.tools.merge import merge_calls, running_order
from memory.models.executions import Execution
from memory.models.projects import Project
from memory.models.storage import live
from memory.models.tool_events import FactEntry, ToolEvent
from memory.services.threads.writer import ThreadWriter

_MAY_HOLD_SECRETS = ("input", "output", "error", "description")


def judge_calls(project: Project, calls: Sequence[ToolCall]) -> list[JudgedCall]:
    """The slow part of a save. It needs no lock."""
    if project.redact_secrets:
        calls = [replace(call, **{name: redact(getattr(call, name)) for name in _MAY_HOLD_SECRETS}) for call in calls]
    if not project.keep_media:
        calls = [replace(call, input=without_media(call.input), output=without_media(call.output)) for call in calls]
    return judge.judge_calls(calls, project.tool_kinds)


def stored_events(execution: Execution) -> list[ToolEvent]:
    return list(execution.tool_events.all())


def changed_calls(project: Project, stored: list[ToolEvent], incoming: list[JudgedCall]) -> dict[int, JudgedCall]:
    """By position, the calls that a save adds to those stored, or knows more about."""
    if not stored:
        return dict(enumerate(incoming))
    before = [event.as_call() for event in stored]
    merged = merge_calls(before, [judged.call for judged in incoming])
    changed = {position for position, call in enumerate(merged) if position >= len(before) or call != before[position]}
    # A parent's verdict follows from the calls that it made.
    changed |= {call.parent for call in merged if changed and call.parent is not None}
    judged = judge.judge_calls(merged, project.tool_kinds) if changed else []
    return {position: judged[position] for position in sorted(changed)}


def write_events(
    writer: ThreadWriter, execution: Execution, stored: list[ToolEvent], changes: dict[int, JudgedCall], now: datetime
) -> list[ToolEvent]:
    """All of the execution's events, with the changes written."""
    events = list(stored)
    for position, judged in changes.items():
        if position == len(events):
            events.append(
                ToolEvent(
                    project_id=execution.project_id, thread_id=execution.thread_id, execution_id=execution.pk,
                    turn=execution.turn, position=position, at=execution.at, captured_at=now,
                )
            )  # fmt: skip
        _describe(events[position], judged)
    writer.store_calls(execution, [events[position] for position in changes])
    return events


def judge_again(writer: ThreadWriter, execution: Execution, events: list[ToolEvent]) -> None:
    """After an operator's correction. Only the verdicts change, and a replay still finds the earlier ones."""
    calls = judge.judge_calls([event.as_call() for event in events], execution.thread.project.tool_kinds)
    changed = [
        (e, j)
        for e, j in zip(events, calls, strict=True)
        if (e.kind, e.status, e.kind_basis, e.status_basis) != (j.kind, j.status, j.kind_basis, j.status_basis)
    ]
    revision = writer.next_revision() if changed else 0
    for event, judged in changed:
        event.memo = event.memo | {
            "corrected": [*event.memo.get("corrected", ()), [revision, event.kind, event.status]]
        }
        event.kind, event.status, event.error = judged.kind, judged.status, judged.error
        event.kind_basis, event.status_basis = judged.kind_basis, judged.status_basis
        event.open_until = _open_until(event, msgspec.convert(event.memo, CallMemo))
    if changed:
        writer.store_calls(execution, [event for event, _ in changed])


def put_in_order(execution: Execution, events: list[ToolEvent], order: list[int]) -> list[ToolEvent]:
    """Moves the events, and their facts' entries, so that the one at `order[n]` is at position n."""
    moves = {old: new for new, old in enumerate(order) if old != new}
    if moves:
        # Positions are unique, so the events first step out of each other's way.
        aside = len(events)
        rows = ToolEvent.objects.filter(execution=execution)
        rows.filter(position__in=moves).update(position=F("position") + aside)
        rows.filter(position__gte=aside).update(position=_moved(moves, aside))
        rows.filter(parent__in=moves).update(parent=_moved(moves, 0, "parent"))
        FactEntry.objects.filter(execution=execution, position__in=moves).update(position=_moved(moves, 0))
        for old, new in moves.items():
            events[old].position = new
        for event in events:
            event.parent = None if event.parent is None else moves.get(event.parent, event.parent)
    return [events[old] for old in order]


def order_of_calls(stored: list[ToolEvent], incoming: list[JudgedCall]) -> list[int]:
    return running_order([event.as_call() for event in stored], [judged.call for judged in incoming])


def _moved(moves: dict[int, int], offset: int, column: str = "position") -> Case:
    return Case(*(When(Q(**{column: old + offset}), then=new) for old, new in moves.items()))


def index_facts(execution: Execution, facts: dict[int | None, Sequence[Fact]], *, replace_existing: bool) -> None:
    """`facts` is by the position of a call, or None for the turn's words."""
    if replace_existing:
        for position in facts:
            FactEntry.objects.filter(execution=execution, position=position).delete()
    entries = [
        (position, value)
        for position, found in facts.items()
        for value in dict.fromkeys(FactEntry.indexed(fact.value) for fact in found)
    ]
    live.insert_fact_entries(execution, entries)


def _describe(event: ToolEvent, judged: JudgedCall) -> None:
    call = judged.call
    event.name, event.call_id, event.input, event.output = call.name, call.call_id, call.input, call.output
    event.stated_kind, event.stated_error = call.kind or "", call.error
    event.stated_status = event.stated_status if event.operator_status else call.status or ""
    event.input_stripped, event.from_run_data = call.input_stripped, call.from_run_data
    event.started_at, event.duration_ms, event.tool_timestamp = call.started_at, call.duration_ms, judged.tool_timestamp
    event.kind, event.status, event.error = judged.kind, judged.status, judged.error
    event.kind_basis, event.status_basis, event.input_hash = judged.kind_basis, judged.status_basis, judged.input_hash
    event.node_type, event.operation, event.description = call.node_type, call.operation, call.description
    event.parent = call.parent
    memo = call_memo(call.input, judged.facts, judged.error, judged.parsed, call.name)
    event.memo = msgspec.to_builtins(memo)
    event.open_until = _open_until(event, memo)
    event.evidence = call_evidence(judged.parsed, judged.call.input)


def _open_until(event: ToolEvent, memo: CallMemo) -> datetime:
    return open_until(
        PastCall(event.turn, 0, event.at, event.name, cast(Kind, event.kind), cast(Status, event.status), "", memo)
    )
