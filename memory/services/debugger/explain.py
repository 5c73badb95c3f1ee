"""Why a context held what it held: one value's story, the changes since the previous load, and what was left out."""

from dataclasses import dataclass

from django.utils.translation import gettext

from memory.engine.context.budget import Reason
from memory.engine.context.corrections import forgotten_values
from memory.engine.context.state import derive_state, unusable_results
from memory.engine.debugger.diff import diff_contexts
from memory.engine.debugger.explain import Needle, keeping_settings, reason_for
from memory.engine.errors import Refusal
from memory.engine.snapshot import Correction, Snapshot
from memory.engine.values import JsonObject, clean_text
from memory.models.context_chains import read_context
from memory.models.executions import Execution, Load
from memory.services.debugger import explain_wording as wording
from memory.services.debugger.replay import PastLoad
from memory.services.debugger.sources import Source, find_sources

MAX_VALUE_CHARS = 2_000
_SOURCES_LISTED = 20


@dataclass(frozen=True, slots=True)
class _Verdict:
    reason: Reason | None
    # Which sentence tells it, where a reason has several.
    case: str = ""
    kept_by: JsonObject | None = None


def explain(*, execution: Execution, value: str) -> JsonObject:
    needle = _needle(value)
    past = PastLoad(execution)
    snapshot = past.snapshot(past.settings)
    found = find_sources(needle, past.span, snapshot)
    sources = [source for source in found if not source.is_later]
    blocks = needle.blocks_holding(past.context)
    replaced_by = _replaced_by(needle, snapshot)
    if blocks:
        verdict = _Verdict(None, "sent_stale" if replaced_by else "sent")
    elif not sources:
        verdict = _Verdict("never_stored", "input" if needle.is_in(snapshot.input) else "later" if found else "")
    elif past.load is None:
        verdict = _Verdict(None, "no_load")
    else:
        verdict = _why_not(needle, past, sources, is_replaced=replaced_by is not None)
    return {
        "value": clean_text(value).strip(),
        "inContext": bool(blocks),
        "loaded": past.load is not None,
        "blocks": blocks,
        "reason": verdict.reason,
        "message": wording.verdict(verdict.case or str(verdict.reason), blocks, replaced_by),
        "sources": [_as_json(source) for source in sources[:_SOURCES_LISTED]],
        "seenLater": [_as_json(source) for source in found if source.is_later][:_SOURCES_LISTED],
        "replacedBy": replaced_by,
        "keptBy": verdict.kept_by,
        "fix": wording.fix(verdict.kept_by) if verdict.kept_by else None,
    }


def diff(*, execution: Execution) -> JsonObject:
    """Against the thread's previous load. With none, everything has entered."""
    loads = Load.objects.filter(execution__thread=execution.thread_id).values_list("execution__turn", "pk", "settings")
    own = loads.filter(execution=execution).first()
    previous = own and loads.filter(execution__turn__lt=execution.turn).order_by("-execution__turn").first()
    _, own_pk, settings = own or (None, None, {})
    previous_turn, previous_pk, previous_settings = previous or (None, None, settings)
    previous_context, context = (read_context(pk) if pk else "" for pk in (previous_pk, own_pk))
    return {
        "turn": execution.turn,
        "previousTurn": previous_turn,
        "loaded": own is not None,
        "settings": [
            {"name": name, "before": previous_settings.get(name), "after": setting}
            for name, setting in settings.items()
            if setting != previous_settings.get(name)
        ],
        **diff_contexts(previous_context, context),
    }


def left_out(manifest: JsonObject) -> list[JsonObject]:
    """The manifest's omissions, each with a `label` and a `why` in the reader's language."""
    return [cut | {"label": wording.label(cut), "why": wording.why(cut, manifest)} for cut in manifest["leftOut"]]


def _needle(value: str) -> Needle:
    if len(value) <= MAX_VALUE_CHARS and (needle := Needle(clean_text(value))).text:
        return needle
    detail = gettext("Give the id or text to look for as value, in at most %(limit)s characters.")
    raise Refusal(detail % {"limit": MAX_VALUE_CHARS}, field="value")


def _as_json(source: Source) -> JsonObject:
    return {name: getattr(source, name) for name in ("turn", "tool", "path", "origin", "excerpt")}


def _replaced_by(needle: Needle, snapshot: Snapshot) -> JsonObject | None:
    for correction in reversed(snapshot.corrections):
        is_fix = correction.action == "correct" and correction.target == "fact"
        if is_fix and Needle(correction.value).text == needle.text:
            return {"value": correction.replacement, "turn": None, "tool": None}
    replaced = (r for r in derive_state(snapshot).replaced if Needle(r.old).text == needle.text)
    return next(({"value": r.new, "turn": r.turn, "tool": r.tool} for r in replaced), None)


def _why_not(needle: Needle, past: PastLoad, sources: list[Source], *, is_replaced: bool) -> _Verdict:
    span, snapshot = past.span, past.snapshot(past.settings)
    if any(Needle(value).is_in(needle.text) for value in forgotten_values(snapshot.corrections)):
        return _Verdict("forgotten")
    if is_replaced:
        return _Verdict("superseded", "replaced")
    kept_by = keeping_settings(past.settings, lambda wider: bool(needle.blocks_holding(past.rebuild(wider).text)))
    if kept_by:
        return _Verdict(reason_for(kept_by), kept_by=kept_by)
    newest = max(sources, key=lambda source: (source.origin != "summary", source.turn or 0, source.position or 0))
    if edit := _edit_of(newest, snapshot):
        return _Verdict("forgotten") if edit.action == "forget" else _Verdict("superseded", "edited")
    if newest.turn is None or newest.origin == "summary":
        return _Verdict("forgotten") if snapshot.corrections else _Verdict("budget", "capped")
    if newest.turn < span.first_turn:
        return _Verdict("forgotten", "reset") if newest.turn <= span.reset_after_turn else _Verdict("closed")
    return _beyond_settings(newest, past)


def _edit_of(source: Source, snapshot: Snapshot) -> Correction | None:
    edits = (c for c in reversed(snapshot.corrections) if c.target == "message" and c.action != "pin")
    return next((c for c in edits if not source.tool and c.turn == source.turn and c.role in ("", source.origin)), None)


def _beyond_settings(source: Source, past: PastLoad) -> _Verdict:
    """The source is in the conversation, and yet no settings would send this part of it."""
    widest = past.settings.widest()
    snapshot = past.snapshot(widest)
    if source.position is None:
        is_read = any(turn.turn == source.turn for turn in snapshot.turns[-widest.last_turns :])
        return _Verdict("budget", "capped") if is_read else _Verdict("window", "too_old")
    place = (source.turn or 0, source.position)
    reason = unusable_results(derive_state(snapshot).calls, snapshot.now, widest).get(place)
    if reason == "superseded":
        return _Verdict("superseded")
    is_read = reason is None and any((call.turn, call.position) == place for call in snapshot.calls)
    return _Verdict("budget", "capped") if is_read else _Verdict("window", "too_old")
