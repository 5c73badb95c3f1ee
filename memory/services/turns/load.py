"""Load: start an execution and build its context."""

from dataclasses import dataclass, field, replace
from datetime import datetime

import msgspec
from django.utils import timezone

from memory.engine.context.building import build_context
from memory.engine.context.clock import Clock
from memory.engine.context.scene import ENGINE_VERSION
from memory.engine.precompute import turn_memo
from memory.engine.requests.turns import Address, LoadRequest
from memory.engine.search.query import read_message
from memory.engine.settings import Settings, resolve_settings
from memory.engine.snapshot import Message, Outside, PastTurn, TurnMemo
from memory.engine.values import clip
from memory.models.contacts import Contact
from memory.models.executions import Execution, Load, SaveStatus
from memory.models.projects import Project
from memory.models.threads import Thread
from memory.services.contacts.profiles import current_profile, news_in, record_profile
from memory.services.outside.mem0 import remembered_for
from memory.services.search.recall import Recall, find_highlights, recall_for
from memory.services.summaries.history import count_previous
from memory.services.threads import matching
from memory.services.threads.locking import lock_thread
from memory.services.threads.open_calls import read_open_calls
from memory.services.threads.snapshots import Moment, Span, read_snapshot, span_now
from memory.services.threads.speakers import admit_contact
from memory.services.turns.bursts import NoTurn, find_burst, release_words, take, waiting_words
from memory.services.turns.closing import close_if_idle
from memory.services.turns.visual import load_visual

_UNSAVED_TURNS = 3


@dataclass(frozen=True, slots=True)
class Loaded:
    execution: Execution
    load: Load
    already_answered: bool = False
    warnings: list[str] = field(default_factory=list)


def load_context(*, project: Project, request: LoadRequest, now: datetime | None = None) -> Loaded | NoTurn:
    settings, warnings = resolve_settings(project.settings, request.settings)
    address = request.address
    recall = recall_for(project, replace(request, input=request.input or waiting_words(project, request)), settings)
    warnings += recall.warnings
    with lock_thread(project, address.thread) as writer:
        thread, now = writer.thread, now or timezone.now()
        contact = admit_contact(writer, address.contact_id, group=address.group)
        found = find_burst(thread, request, now)
        if isinstance(found, NoTurn):
            return found
        waiting = matching.unsaved(thread, _UNSAVED_TURNS)
        if isinstance(earlier := found or _same_turn(thread, request, waiting), Execution):
            load = Load.objects.filter(execution=earlier).first() or preview_load(
                thread, contact, request.input, settings
            )
            return Loaded(earlier, load, bool(earlier.output), warnings)

        at, burst = request.at or now, earlier
        if burst:
            request = replace(request, input=burst.input, profile=burst.profile_of(contact, thread) | request.profile)
        close_if_idle(writer, project, at)
        execution = writer.start_turn(contact, at)
        if burst:
            release_words(writer, execution, burst)
            waiting = [turn for turn in waiting if turn not in burst.taken_from]
        span = span_now(thread, execution.turn)
        news = news_in(thread, contact, request.profile)
        outside = _outside(span, contact, recall)
        outside = replace(outside, profile=outside.profile | news, retry_note=burst.retry_note if burst else "")
        moment = Moment(at, request.input, _unsaved_turns(span, waiting, at), outside)
        load = _build(span, contact, moment, settings, recall)

        identify(execution, address)
        execution.loaded_at, execution.input, execution.intent = now, request.input, load.visual["memory"]["intent"]
        execution.time_zone = settings.time_zone if request.settings.get("timeZone") else ""
        execution.context_chars, execution.max_chars = len(load.context), settings.budget
        execution.overlaps_turn = _overlapped_turn(execution, waiting, now)
        thread.preview = clip(request.input, 200) or thread.preview
        writer.add_turn(execution, load)
        take(writer, execution, burst)
        record_profile(writer, execution, contact, news, ())
    return Loaded(execution, load, warnings=warnings)


def preview_load(thread: Thread, contact: Contact | None, user_input: str, settings: Settings) -> Load:
    """What a load would be sent now. Nothing is stored."""
    now, span = timezone.now(), span_now(thread, thread.last_turn + 1)
    unsaved = _unsaved_turns(span, matching.unsaved(thread, _UNSAVED_TURNS), now)
    recall = Recall(read_message(user_input))
    moment = Moment(now, user_input, unsaved, _outside(span, contact, recall))
    return _build(span, contact, moment, settings, recall)


def identify(execution: Execution, address: Address) -> None:
    """Fills in the n8n and channel ids that the execution lacks."""
    for name in ("run_id", "node_id", "workflow_id", "message_id", "run_url"):
        setattr(execution, name, getattr(execution, name) or getattr(address, name))


def _same_turn(thread: Thread, request: LoadRequest, waiting: list[Execution]) -> Execution | None:
    """The execution that already stands for this message: one that was answered, or one still running."""
    same_message = matching.by_message_id(thread, request.address)
    if answered := next((execution for execution in same_message if execution.output), None):
        return answered
    same_run = matching.by_run_id(thread, request.address) if waiting else []
    for execution in (*same_message, *same_run):
        # A turn that took received messages belongs to no agent yet, so a memory node in the same run joins it.
        is_open = execution.received_count is not None and not execution.node_id and execution in same_run
        same = (is_open or execution.node_id == request.address.node_id) and execution.input == request.input
        if same and not execution.is_saved and not matching.contradicts(execution, request.address, request.input):
            return execution
    return None


def _outside(span: Span, contact: Contact | None, recall: Recall) -> Outside:
    thread = span.thread
    return Outside(
        profile=current_profile(thread, contact, reset_after_turn=span.reset_after_turn),
        previous_conversations=count_previous(thread, contact),
        knowledge=recall.knowledge,
        tool_kinds=thread.project.tool_kinds,
        remembered=remembered_for(span, contact),
    )


def _build(span: Span, contact: Contact | None, moment: Moment, settings: Settings, recall: Recall) -> Load:
    snapshot = read_snapshot(span, moment, settings)
    outside = replace(
        moment.outside,
        highlights=find_highlights(recall, span, snapshot.turns, settings),
        open_calls=read_open_calls(span, contact, snapshot.calls, Clock(moment.now, settings.zone)),
    )
    moment, snapshot = replace(moment, outside=outside), replace(snapshot, outside=outside)
    context = build_context(snapshot, settings)
    load = Load(
        revision=span.revision,
        conversation_start=span.thread.conversation_start,
        engine_version=str(ENGINE_VERSION),
        settings=settings.as_json(),
        moment=msgspec.to_builtins(moment),
        visual=load_visual(span.thread, context.snapshot, context, settings),
        manifest=context.manifest,
    )
    load.context = context.text
    return load


def _unsaved_turns(span: Span, waiting: list[Execution], now: datetime) -> tuple[PastTurn, ...]:
    turns = [
        PastTurn(
            turn=execution.turn,
            at=execution.at,
            state="refused" if execution.save_status == SaveStatus.REFUSED else "unsaved",
            memo=turn_memo([Message("user", execution.input)] if execution.input.strip() else []),
            error=execution.save_error,
        )
        for execution in reversed(waiting)
        if execution.turn >= span.first_turn and not execution.taken_by_turn
    ]
    if span.thread.refusal:
        turns.append(PastTurn(span.turn - 1, now, "refused", TurnMemo(), error=span.thread.refusal))
    return tuple(turns)


def _overlapped_turn(execution: Execution, waiting: list[Execution], now: datetime) -> int | None:
    for ahead in waiting:
        running = ahead.save_status == SaveStatus.PENDING and matching.is_recent(ahead, now)
        retried = bool(ahead.input) and (ahead.input, ahead.run_id, ahead.message_id) == (
            execution.input,
            execution.run_id,
            execution.message_id,
        )
        if running and not retried and ahead.turn == execution.turn - 1:
            return ahead.turn
    return None
