"""Reads what a summary is made from. Corrections are applied first, so a forgotten value never reaches a model."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, TypeAlias

import msgspec
from django.db.models import Q
from django.db.models.functions import Coalesce

from memory.engine.settings import Settings, resolve_settings
from memory.engine.snapshot import PastCall, PastTurn, TurnMemo
from memory.engine.summaries.assignments import Assignment, digest
from memory.engine.summaries.extractive import Extract, extractive_summary
from memory.engine.summaries.material import CallLine, Material, TurnText
from memory.engine.summaries.prompts import Prompt, build_prompt
from memory.engine.values import JsonObject, as_text, compact
from memory.models.executions import Load
from memory.models.summaries import Summary
from memory.models.threads import Conversation, Thread
from memory.services.summaries.versions import active_versions, latest_version
from memory.services.threads.corrected_text import corrected_snapshot, corrected_summary, whole_thread
from memory.services.threads.snapshots import Span, read_calls, span_now

Start: TypeAlias = Literal["latest", "edit", "beginning"]

_NEWEST_TURNS = 200
_OPENING_TURNS = 10
# How far back a save that came late, or added to its turn, is still picked up.
_LATE_TURNS = 20
_CALLS = 60
# While every turn is still sent word for word, an extract only repeats them.
_REDUNDANT_EXTRACT_CHARS = 110


@dataclass(frozen=True, slots=True)
class _Turn:
    turn: int
    at: datetime
    revision: int
    memo: TurnMemo
    tags: list[str]


def summary_settings(thread: Thread, overrides: JsonObject) -> Settings:
    """The project's settings, under those of the thread's latest turn: its load's, then its save's."""
    loaded = Load.objects.filter(execution__thread=thread, execution__turn=thread.last_turn)
    layers = loaded.values_list("settings", flat=True)
    return resolve_settings(thread.project.settings, *layers, overrides)[0]


def active_assignment(
    thread: Thread, settings: Settings, *, start: Start = "latest", with_prompt: bool = True
) -> Assignment | None:
    """None when the summary is up to date. `start` says which version it continues."""
    span = span_now(thread, thread.last_turn + 1)
    newest = latest_version(thread)
    latest = newest if start == "latest" else None
    if start == "edit":
        latest = active_versions(thread).filter(source=Summary.Source.OPERATOR).first()
    if latest and latest.covers_turn < span.first_turn:
        latest = None
    base = _written_version(thread, latest)
    fresh = _since(span, latest)
    turns = _texts(span, fresh, with_calls=with_prompt)
    digests = [digest(turn) for turn in turns]
    if not turns or (latest and set(digests) <= set(latest.trace.get("turnHashes", ()))):
        return None

    previous = corrected_summary(span, base.text) if base else ""
    limit = min(settings.slm_summary_chars, settings.active_summary_chars or settings.slm_summary_chars)
    is_redundant = not base and span.turn - span.first_turn <= settings.last_turns
    quotable = _with_quoted(span, turns, latest.trace.get("quotes", ()) if latest else ())
    extract = _continued(previous, quotable, min(limit, _REDUNDANT_EXTRACT_CHARS) if is_redundant else limit)
    prompt, material = Prompt("", ""), Material("active", ())
    if with_prompt:
        unwritten = turns if base is latest else _texts(span, _since(span, base), with_calls=True)
        material = Material("active", unwritten, previous)
        prompt = build_prompt(material, input_chars=settings.slm_input_chars, summary_chars=limit)
    return Assignment(
        kind="active",
        read_revision=max(*(row.revision for row in fresh), newest.read_revision if newest else 0),
        covers_turn=max(turns[-1].turn, latest.covers_turn if latest else 0),
        prompt=prompt,
        language=material.language,
        limit=limit,
        extract=extract,
        notes={"turnHashes": digests[-_LATE_TURNS:], "continues": base.revision if base else 0},
    )


def conversation_assignment(conversation: Conversation, settings: Settings) -> Assignment | None:
    """None when nothing was said."""
    span = _span_of(conversation)
    saved = _since(span, None)
    if not (turns := _texts(span, saved)):
        return None
    background = tuple((label, corrected_summary(span, text)) for label, text in _background(conversation, saved))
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


def _written_version(thread: Thread, latest: Summary | None) -> Summary | None:
    """The version by a model or an operator that `latest` is, or that it continues with quotes."""
    if latest is None or latest.source != Summary.Source.EXTRACTIVE:
        return latest
    revision = latest.trace.get("continues")
    return active_versions(thread).filter(revision=revision).first() if revision else None


def _saved(span: Span, which: Q, *, count: int | None = None, order: str = "turn") -> list[_Turn]:
    visible = Q(turn__gte=span.first_turn, turn__lt=span.turn, saved_revision__lte=span.revision)
    turns = span.thread.executions.annotate(revision=Coalesce("merged_revision", "saved_revision"))
    rows = turns.filter(visible, which).order_by(order).values_list("turn", "at", "revision", "memo", "tags")[:count]
    return [_Turn(turn, at, revision, msgspec.convert(memo, TurnMemo), tags) for turn, at, revision, memo, tags in rows]


def _since(span: Span, version: Summary | None) -> list[_Turn]:
    """The turns that a version lacks, oldest first. Of very many, the opening and the end."""
    turn, revision = (version.covers_turn, version.read_revision) if version else (0, 0)
    span = replace(span, first_turn=max(span.first_turn, turn - _LATE_TURNS))
    lacking = Q(turn__gt=turn) | Q(revision__gt=revision)
    newest = _saved(span, lacking, count=_NEWEST_TURNS, order="-turn")[::-1]
    if len(newest) < _NEWEST_TURNS:
        return newest
    return _saved(replace(span, turn=newest[0].turn), lacking, count=_OPENING_TURNS) + newest


def _with_quoted(span: Span, turns: tuple[TurnText, ...], quoted: Sequence[int]) -> tuple[TurnText, ...]:
    earlier = _texts(span, _saved(span, Q(turn__in=quoted))) if quoted else ()
    return tuple(sorted({turn.turn: turn for turn in (*earlier, *turns)}.values(), key=lambda turn: turn.turn))


def _texts(span: Span, saved: Iterable[_Turn], *, with_calls: bool = False) -> tuple[TurnText, ...]:
    turns = tuple(PastTurn(row.turn, row.at, "saved", row.memo) for row in saved)
    calls = read_calls(replace(span, first_turn=turns[0].turn), with_evidence=_CALLS) if turns and with_calls else ()
    snapshot = corrected_snapshot(span, turns=turns, calls=calls)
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


def _background(conversation: Conversation, saved: list[_Turn]) -> list[tuple[str, str]]:
    tags = dict.fromkeys([*conversation.tags, *(tag for row in saved for tag in row.tags)])
    lines = [("Stage", conversation.stage), ("Tags", ", ".join(tags))]
    thread = conversation.thread
    if thread.contact and not thread.is_group:
        person = list(thread.contact.same_person())
        held = {name: held["value"] for contact in person for name, held in contact.properties.items() if held["forAi"]}
        lines.append(("Notes on the customer", " ".join(contact.notes for contact in person).strip()))
        lines.append(("About the customer", "; ".join(f"{name}: {as_text(value)}" for name, value in held.items())))
    return [(label, text) for label, text in lines if text]
