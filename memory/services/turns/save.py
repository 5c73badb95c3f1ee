"""Save: store what a turn said and did, in the execution that it belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import msgspec
from django.utils import timezone

from memory.engine.agents.topics import topic_of
from memory.engine.precompute import turn_memo
from memory.engine.requests.turns import SaveRequest
from memory.engine.settings import resolve_settings
from memory.engine.snapshot import Fact, TurnMemo
from memory.engine.values import JsonObject
from memory.models.executions import Execution, SaveStatus
from memory.models.findings import Finding
from memory.models.projects import Project
from memory.models.tool_events import ToolEvent
from memory.services.contacts.profiles import record_profile
from memory.services.findings.recording import record_findings
from memory.services.jobs.queue import enqueue
from memory.services.outside.queueing import queue_sending
from memory.services.summaries.active import queue_summary
from memory.services.summaries.caller import request_summary
from memory.services.summaries.finished import queue_after_late_save
from memory.services.threads.locking import lock_thread
from memory.services.threads.matching import match_save
from memory.services.threads.speakers import admit_contact
from memory.services.threads.tool_events import (
    changed_calls,
    index_facts,
    judge_calls,
    order_of_calls,
    put_in_order,
    stored_events,
    write_events,
)
from memory.services.threads.writer import ThreadWriter
from memory.services.turns.absorbing import absorb
from memory.services.turns.bursts import take
from memory.services.turns.closing import close_if_idle
from memory.services.turns.gating import settle_reply
from memory.services.turns.load import identify
from memory.services.turns.visual import stored_load_visual

_RUN_ENDS_IN_SECONDS = 3


@dataclass(frozen=True, slots=True)
class Saved:
    execution: Execution
    matched_by: str
    events: list[ToolEvent]
    findings: list[Finding]
    warnings: list[str]
    summary_request: JsonObject | None = None
    # Read before the commit: a query that failed after it would report a stored turn as lost.
    load_visual: JsonObject | None = None


def save_turn(
    *,
    project: Project,
    request: SaveRequest,
    imported: bool = False,
    settings: JsonObject | None = None,
    now: datetime | None = None,
) -> Saved:
    """An `imported` turn is history: it joins no load by guesswork, announces nothing and calls no model.

    `settings` override the project's for the summary, and for the time zone in which the turn is judged.
    """
    address = request.address
    incoming = judge_calls(project, request.exchange.calls or ())
    warnings = list(dict.fromkeys([*request.warnings, *(text for judged in incoming for text in judged.warnings)]))
    with lock_thread(project, address.thread) as writer:
        thread, now = writer.thread, now or timezone.now()
        contact = admit_contact(writer, address.contact_id, group=address.group)
        matched, matched_by = match_save(thread, request, now, imported=imported)
        if matched is None:
            close_if_idle(writer, project, request.at or now)
        execution = matched or writer.start_turn(contact, request.at or now)
        before = dict(vars(execution))
        is_merge, may_have_findings = execution.is_saved, execution.save_status != SaveStatus.PENDING
        known_messages = execution.messages if is_merge else ()

        visual = stored_load_visual(execution)
        stored = stored_events(execution) if is_merge else []
        changes = changed_calls(project, stored, incoming)
        if not absorb(execution, request, warnings) and not changes and is_merge:
            execution.save_status = SaveStatus.DUPLICATE
            record_profile(writer, execution, contact, request.profile, ())
            findings = list(execution.findings.order_by("pk"))
            settle_reply(writer, execution, request, stored, findings, now=now, was_visible=True)
            return Saved(execution, matched_by, stored, findings, warnings, load_visual=visual)

        identify(execution, address)
        if settings and settings.get("timeZone"):
            execution.time_zone = resolve_settings(project.settings, settings)[0].time_zone
        execution.contact_id = execution.contact_id or (contact.pk if contact else None)
        memo = turn_memo(execution.messages)
        _describe_save(execution, request, memo, matched_by, now, warnings)
        writer.save_turn(execution, before, now=now, new_messages=len(execution.messages) - len(known_messages))

        order = order_of_calls(stored, incoming) if stored and changes else None
        events = write_events(writer, execution, stored, changes, now)
        facts: dict[int | None, Sequence[Fact]] = {position: judged.facts for position, judged in changes.items()}
        index_facts(execution, facts | {None: memo.facts}, replace_existing=is_merge)
        if order:
            events = put_in_order(execution, events, order)
        new_messages = [message for message in execution.messages if message not in known_messages]
        record_profile(writer, execution, contact, request.profile, new_messages)
        findings = record_findings(writer, execution, events, announce=not imported, replace_existing=may_have_findings)
        if matched is None:
            take(writer, execution, None)
        settle_reply(writer, execution, request, events, findings, now=now, was_visible=is_merge)
        if (
            project.has_n8n
            and execution.run_id.isdecimal()
            and not (imported or is_merge or execution.tokens and request.agent)
        ):
            enqueue("complete_turn", key=execution.pk, thread=thread, delay=_RUN_ENDS_IN_SECONDS)
        if project.sends_to and not (imported or is_merge):
            queue_sending(execution)
        summary_request = _summarize(writer, execution, request, settings or {}, imported=imported)
    return Saved(execution, matched_by, events, findings, warnings, summary_request, visual)


def _summarize(
    writer: ThreadWriter, execution: Execution, request: SaveRequest, settings: JsonObject, *, imported: bool
) -> JsonObject | None:
    thread = execution.thread
    if execution.turn < thread.conversation_start:
        queue_after_late_save(thread, execution.turn)
    elif request.caller_summarizes and not imported:
        return request_summary(writer, settings)
    else:
        queue_summary(writer, settings=settings, use_model=not imported)
    return None


def _describe_save(
    execution: Execution, request: SaveRequest, memo: TurnMemo, matched_by: str, now: datetime, warnings: list[str]
) -> None:
    if not execution.is_saved:
        execution.at, execution.matched_by, execution.save_error = request.at or execution.at, matched_by, ""
        if execution.loaded_at:
            execution.duration_ms = max(round((now - execution.loaded_at).total_seconds() * 1000), 0)
    if request.duration_ms is not None:
        execution.duration_ms = request.duration_ms
    if warnings:
        known = execution.extras.get("warnings", [])
        execution.extras = execution.extras | {"warnings": list(dict.fromkeys([*known, *warnings]))}
    execution.topic = "" if execution.retry_of_turn else topic_of(execution.input)
    execution.memo, execution.has_facts = msgspec.to_builtins(memo), bool(memo.facts)
