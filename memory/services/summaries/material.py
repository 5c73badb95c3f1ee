"""Reads what a summary is made from. Corrections are applied first, so a forgotten value never reaches a model."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import msgspec
from django.db.models import Q, QuerySet

from memory.engine.settings import Settings, resolve_settings
from memory.engine.snapshot import PastCall, PastTurn, TurnMemo
from memory.engine.summaries.assignments import Assignment, digest
from memory.engine.summaries.extractive import Extract, extractive_summary
from memory.engine.summaries.material import CallLine, Material, TurnText
from memory.engine.summaries.prompts import build_prompt
from memory.engine.values import JsonObject, as_text, compact
from memory.models.executions import Execution, Load
from memory.models.summaries import Summary
from memory.models.threads import Conversation, Thread
from memory.services.remembered import remembered, remembered_summary, whole_thread
from memory.services.snapshots import Span, read_calls, span_now
from memory.services.summaries.versions import active_versions

_NEWEST_TURNS = 200
_OPENING_TURNS = 10
# How far back a save that came late, or added to its turn, is still picked up.
_LATE_TURNS = 20
_CALLS = 60
# While every turn is still sent word for word, an extract only repeats them.
_REDUNDANT_EXTRACT_CHARS = 110


def summary_settings(thread: Thread, overrides: JsonObject) -> Settings:
    """The project's settings, under those of the thread's latest turn: its load's, then its save's."""
    loaded = Load.objects.filter(execution__thread=thread, execution__turn=thread.last_turn)
    return resolve_settings(thread.project.settings, *loaded.values_list("settings", flat=True), overrides)[0]


def active_assignment(thread: Thread, settings: Settings, *, afresh: bool = False) -> Assignment | None:
    """None when the summary is up to date. It continues the last written version, unless it starts `afresh`."""
    span = span_now(thread, thread.last_turn + 1)
    versions = active_versions(thread).filter(covers_turn__gte=span.first_turn)
    newest = versions.first()
    latest = base = None if afresh else newest
    if latest and latest.source == Summary.Source.EXTRACTIVE:
        base = versions.filter(revision=latest.trace.get("continues", 0)).first()

    fresh = _since(span, latest)
    turns = _texts(span, fresh, with_calls=True)
    digests = [digest(turn) for turn in turns]
    if not turns or (latest and set(digests) <= set(latest.trace.get("turnHashes", ()))):
        return None
    previous = remembered_summary(span, base.text) if base else ""
    limit = min(settings.slm_summary_chars, settings.active_summary_chars or settings.slm_summary_chars)
    quoted = _texts(span, _saved(span).filter(turn__in=latest.trace.get("quotes", ()) if latest else ()))
    quotable = tuple(sorted({turn.turn: turn for turn in (*quoted, *turns)}.values(), key=lambda turn: turn.turn))
    is_short = span.turn - span.first_turn <= settings.last_turns
    extract = _continued(previous, quotable, _REDUNDANT_EXTRACT_CHARS if is_short and not base else limit)

    material = Material(
        "active", turns if base is latest else _texts(span, _since(span, base), with_calls=True), previous
    )
    return Assignment(
        kind="active",
        read_revision=max(*map(_revision, fresh), newest.read_revision if newest else 0),
        covers_turn=max(turns[-1].turn, latest.covers_turn if latest else 0),
        prompt=build_prompt(material, input_chars=settings.slm_input_chars, summary_chars=limit),
        language=material.language,
        limit=limit,
        extract=extract,
        notes={"turnHashes": digests[-_LATE_TURNS:], "continues": base.revision if base else 0},
    )


def conversation_assignment(conversation: Conversation, settings: Settings) -> Assignment | None:
    """None when nothing was said."""
    span = _span_of(conversation)
    executions = _since(span, None)
    if not (turns := _texts(span, executions)):
        return None
    background = tuple((label, remembered_summary(span, text)) for label, text in _background(conversation, executions))
    material = Material("conversation", turns, background=background)
    prompt = build_prompt(material, input_chars=settings.slm_input_chars, summary_chars=settings.slm_summary_chars)
    return Assignment(
        kind="conversation",
        read_revision=conversation.thread.revision,
        covers_turn=turns[-1].turn,
        prompt=prompt,
        language=material.language,
        limit=settings.slm_summary_chars,
        extract=extractive_summary(material, settings.slm_summary_chars),
        conversation=conversation.pk,
        notes={"inputHash": digest(prompt)},
    )


def conversation_extract(conversation: Conversation) -> str:
    assignment = conversation_assignment(conversation, resolve_settings(conversation.thread.project.settings)[0])
    return assignment.extract.text if assignment else ""


def _span_of(conversation: Conversation) -> Span:
    span = whole_thread(conversation.thread)
    end = conversation.last_turn + 1 if conversation.last_turn else span.turn
    return replace(span, first_turn=max(span.first_turn, conversation.first_turn), turn=end)


def _saved(span: Span) -> QuerySet[Execution]:
    turns = Execution.objects.filter(thread=span.thread, turn__gte=span.first_turn, turn__lt=span.turn)
    return turns.filter(saved_revision__lte=span.revision).only(
        "turn", "at", "memo", "tags", "saved_revision", "merged_revision"
    )


def _since(span: Span, version: Summary | None) -> list[Execution]:
    """The turns that a version lacks, oldest first. Of very many, the opening and the end."""
    turns = _saved(span)
    if version:
        changed = Q(saved_revision__gt=version.read_revision) | Q(merged_revision__gt=version.read_revision)
        turns = turns.filter(Q(turn__gt=version.covers_turn) | changed, turn__gt=version.covers_turn - _LATE_TURNS)
    newest = list(turns.order_by("-turn")[:_NEWEST_TURNS])[::-1]
    if len(newest) < _NEWEST_TURNS:
        return newest
    return [*turns.filter(turn__lt=newest[0].turn).order_by("turn")[:_OPENING_TURNS], *newest]


def _revision(execution: Execution) -> int:
    return execution.merged_revision or execution.saved_revision or 0


def _texts(span: Span, executions: Iterable[Execution], *, with_calls: bool = False) -> tuple[TurnText, ...]:
    turns = tuple(PastTurn(row.turn, row.at, "saved", msgspec.convert(row.memo, TurnMemo)) for row in executions)
    calls = read_calls(replace(span, first_turn=turns[0].turn), with_evidence=_CALLS) if turns and with_calls else ()
    snapshot = remembered(span, turns=turns, calls=calls)
    lines: dict[int, list[CallLine]] = defaultdict(list)
    for call in snapshot.calls:
        lines[call.turn].append(CallLine(call.name, call.status, _result(call)))
    texts = (TurnText(turn.turn, turn.memo.messages, tuple(lines[turn.turn])) for turn in snapshot.turns)
    return tuple(text for text in texts if text.messages or text.calls)


def _result(call: PastCall) -> str:
    return call.memo.error or (call.evidence or compact([fact.value for fact in call.memo.facts]))[:2000]


def _continued(previous: str, turns: tuple[TurnText, ...], limit: int) -> Extract:
    """What a model or an operator wrote is kept, with quotes from the turns after it."""
    room = limit - len(previous) - 1
    if previous and room < _REDUNDANT_EXTRACT_CHARS:
        return Extract(previous, ())
    extract = extractive_summary(Material("active", turns), room)
    return Extract(f"{previous}\n{extract.text}".strip(), extract.turns)


def _background(conversation: Conversation, executions: list[Execution]) -> list[tuple[str, str]]:
    tags = dict.fromkeys([*conversation.tags, *(tag for execution in executions for tag in execution.tags)])
    lines = [("Stage", conversation.stage), ("Tags", ", ".join(tags))]
    thread = conversation.thread
    if thread.contact and not thread.is_group:
        person = list(thread.contact.same_person())
        held = {name: held["value"] for contact in person for name, held in contact.properties.items() if held["forAi"]}
        lines.append(("Notes on the customer", " ".join(contact.notes for contact in person).strip()))
        lines.append(("About the customer", "; ".join(f"{name}: {as_text(value)}" for name, value in held.items())))
    return [(label, text) for label, text in lines if text]
