"""Earlier conversations: how many there are, their summaries and their transcripts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from memory.engine.context.ids import action_ids
from memory.engine.context.shortening import shorten
from memory.engine.context.state import with_kinds
from memory.engine.errors import Refusal
from memory.engine.values import JsonObject, clip, iso, whole_number
from memory.models.contacts import Contact
from memory.models.projects import Project
from memory.models.storage import live
from memory.models.summaries import Summary
from memory.models.threads import Conversation, Thread
from memory.services.projects.endpoints import Purpose, has_model
from memory.services.summaries.finished import awaiting_summary
from memory.services.summaries.material import conversation_extract
from memory.services.summaries.versions import conversation_summaries
from memory.services.threads.corrected_text import (
    corrected_messages,
    corrected_snapshot,
    corrected_summary,
    whole_thread,
)
from memory.services.threads.locking import find_thread
from memory.services.threads.scopes import Scope, threads_in
from memory.services.threads.snapshots import Span, read_calls

MAX_LISTED = 50
MAX_OPENED = 5
_MOST_COUNTED = 1_000
_TRANSCRIPT_TURNS = 300
_TRANSCRIPT_CHARS = 60_000
_MESSAGE_CHARS = 8_000
_MOST_ACTIONS = 20
_INPUT_CHARS = 300


def count_previous(thread: Thread, contact: Contact | None) -> int:
    """For a load: one query at most."""
    person = None if thread.is_group else contact
    if person is None and not thread.closed_conversations:
        return 0
    return live.count_earlier_conversations(thread, person, _MOST_COUNTED)


def read_history(
    *, project: Project, scope: Scope, opened: Sequence[str] = (), limit: int = MAX_LISTED
) -> list[JsonObject]:
    """Newest first. A conversation that is opened is listed however old it is."""
    if len(opened) > MAX_OPENED:
        raise Refusal(f"open takes up to {MAX_OPENED} ids. Ask again for the others.", field="open")
    threads = threads_in(project, scope, follow_contact=True)
    wanted = [pk for text in opened if (pk := whole_number(text, digits=18)) is not None]
    pks = list(threads.order_by("-last_active_at").values_list("pk", flat=True)[:_MOST_COUNTED])
    # A request that names only the contact is taken to come from their latest thread.
    current = find_thread(project, scope.thread) if scope.thread else None
    history_ids = partial(
        live.earlier_conversation_ids,
        pks,
        current_pk=current.pk if current else 0 if scope.thread else next(iter(pks), 0),
    )
    found = history_ids(MAX_OPENED, among=wanted) if wanted else []
    if len(found) < len(opened):
        raise Refusal(
            "open holds an id that is not one of this contact's earlier conversations. Use the ids in results.",
            code="not_found",
            field="open",
            status=404,
        )
    ids = list(dict.fromkeys([*history_ids(limit), *found]))
    conversations = Conversation.objects.select_related("thread__project").in_bulk(ids)
    # Read before the summaries, so that one finished in between is not missed by both.
    awaited = awaiting_summary(threads) if has_model(project.pk, Purpose.SUMMARIES) else set()
    summaries = conversation_summaries(ids)
    spans = {pk: whole_thread(thread) for pk, thread in {c.thread_id: c.thread for c in conversations.values()}.items()}
    results = []
    for conversation in filter(None, map(conversations.get, ids)):
        span = spans[conversation.thread_id]
        entry = _entry(conversation, summaries.get(conversation.pk), span, awaits_model=conversation.pk in awaited)
        results.append(entry | _transcript(conversation, span) if conversation.pk in found else entry)
    return results


def _entry(conversation: Conversation, summary: Summary | None, span: Span, *, awaits_model: bool) -> JsonObject:
    # One written before a reset retells what the thread must no longer remember.
    if summary and summary.covers_turn >= span.first_turn:
        text, source = corrected_summary(span, summary.text), summary.source
    elif awaits_model:
        text, source = "", "none"
    else:
        text, source = conversation_extract(conversation), "extractive"
    return {
        "id": str(conversation.pk),
        "summary": text,
        "source": source,
        "pending": source == "none",
        "threadId": conversation.thread.external_id,
        "startedAt": iso(conversation.started_at),
        "closedAt": iso(conversation.closed_at),
        "stage": conversation.stage or None,
        "tags": conversation.tags,
        "actions": _actions(conversation, span),
    }


def _actions(conversation: Conversation, span: Span) -> list[JsonObject]:
    turns = replace(
        span, first_turn=max(conversation.first_turn, span.first_turn), turn=(conversation.last_turn or span.turn) + 1
    )
    calls = with_kinds(
        corrected_snapshot(span, calls=read_calls(turns, with_evidence=0)).calls, span.thread.project.tool_kinds
    )
    ids = action_ids(calls)
    return [
        {
            "turn": call.turn,
            "at": iso(call.at),
            "tool": call.name,
            "status": call.status,
            "ids": {fact.key: fact.value for fact in ids[call.place]},
            "input": shorten(call.memo.input, _INPUT_CHARS),
        }
        for call in calls
        if call.kind == "side_effect"
    ][-_MOST_ACTIONS:]


def _transcript(conversation: Conversation, span: Span) -> JsonObject:
    """A very long conversation keeps its end."""
    turns = (conversation.first_turn, conversation.last_turn or span.turn)
    saved = conversation.thread.executions.filter(turn__range=turns, saved_at__isnull=False)
    newest = list(
        saved.order_by("-turn").only("thread", "turn", "input", "output", "message_list")[: _TRANSCRIPT_TURNS + 1]
    )
    said = corrected_messages(span, {execution.turn: execution.messages for execution in newest[:_TRANSCRIPT_TURNS]})
    lines: list[JsonObject] = []
    room, truncated = _TRANSCRIPT_CHARS, len(newest) > _TRANSCRIPT_TURNS
    for turn, message in ((turn, message) for turn, messages in said.items() for message in reversed(messages)):
        content = clip(message.text, _MESSAGE_CHARS)
        room -= len(content)
        truncated = truncated or room < 0 or content != message.text
        if room < 0:
            break
        lines.append({"turn": turn, "role": message.role, "content": content})
    return {"transcript": lines[::-1], "truncated": truncated}
