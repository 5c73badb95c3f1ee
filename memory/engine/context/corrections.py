"""Applying an operator's corrections to a snapshot, before any block reads it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from memory.engine.context.forgetting import Eraser
from memory.engine.facts import text_facts
from memory.engine.profile import PREFERENCES, added_up, possible_profile, split_preferences
from memory.engine.snapshot import CallMemo, Correction, Message, PastTurn, Snapshot, TurnMemo
from memory.engine.spellings import Spellings, canonical
from memory.engine.values import Json, JsonObject, as_text


def corrected(snapshot: Snapshot) -> Snapshot:
    """The snapshot with corrected messages rewritten, and no trace of what was forgotten."""
    if not snapshot.corrections:
        return snapshot
    edits = {(c.turn, c.role): c for c in snapshot.corrections if c.target == "message" and c.action != "pin"}
    if edits:
        snapshot = _with_edits(snapshot, list(edits.values()))
    snapshot = _with_fixed_facts(_without_disputed_memories(snapshot))
    values = forgotten_values(snapshot.corrections)
    return Eraser(values).snapshot(snapshot) if values else snapshot


def forgotten_values(corrections: Sequence[Correction]) -> set[str]:
    return {c.value.strip() for c in corrections if c.action == "forget" and c.target == "fact" and c.value.strip()}


def _without_disputed_memories(snapshot: Snapshot) -> Snapshot:
    """An outside memory is another system's sentence, so one that holds a wrong or forgotten value goes whole."""
    if not snapshot.outside.remembered:
        return snapshot
    changed = [c for c in snapshot.corrections if c.action != "pin" and c.value.strip()]
    values, messages = Spellings(c.value for c in changed), [c.value for c in changed if c.target == "message"]
    staying = (
        one
        for one in snapshot.outside.remembered
        if not values.found_in(one.text) and _without_echoes(one.text, messages)
    )
    return replace(snapshot, outside=replace(snapshot.outside, remembered=tuple(staying)))


def _with_fixed_facts(snapshot: Snapshot) -> Snapshot:
    """Follows each corrected value to its last replacement, and puts that in pins, the profile and the summary."""
    fixes: dict[str, Correction] = {}
    for fix in snapshot.corrections:
        if fix.target == "fact" and fix.action == "correct" and fix.value and fix.replacement:
            old, new = canonical(fix.value), canonical(fix.replacement)
            fixes = {
                key: replace(earlier, replacement=fix.replacement) if canonical(earlier.replacement) == old else earlier
                for key, earlier in fixes.items()
                if key != new
            } | {old: fix}
    if not fixes:
        return snapshot

    def fixed(value: Json) -> Json:
        fix = fixes.get(canonical(as_text(value)))
        return fix.replacement if fix else value

    others = [
        replace(c, value=fixed(c.value)) if (c.target, c.action) == ("fact", "pin") else c
        for c in snapshot.corrections
        if (c.target, c.action) != ("fact", "correct")
    ]
    outside = replace(snapshot.outside, profile={key: fixed(value) for key, value in snapshot.outside.profile.items()})
    summary = snapshot.summary
    for fix in fixes.values():
        # A short value such as "2" means something else almost wherever it stands.
        if summary and len(fix.value) > 3:
            summary = replace(summary, text=_replaced(summary.text, fix))
    return replace(snapshot, corrections=(*others, *_as_spelt(fixes, snapshot)), outside=outside, summary=summary)


def _replaced(text: str, fix: Correction) -> str:
    """Where the new value already stands it is left alone, since it may hold the old one: "Ana" to "Ana Lima"."""
    old = Spellings([fix.value])
    return fix.replacement.join(old.replace(part, fix.replacement) for part in text.split(fix.replacement))


def _as_spelt(fixes: dict[str, Correction], snapshot: Snapshot) -> list[Correction]:
    """Blocks compare ids exactly, so a correction is repeated for each spelling that the thread holds."""
    memos: list[TurnMemo | CallMemo] = [
        *(turn.memo for turn in snapshot.turns),
        *(call.memo for call in snapshot.calls),
    ]
    spellings: dict[str, list[str]] = defaultdict(list)
    for value in dict.fromkeys(fact.value for memo in memos for fact in memo.facts):
        spellings[canonical(value)].append(value)
    return [
        replace(fix, value=value)
        for key, fix in fixes.items()
        for value in spellings[key] or [fix.value]
        if value != fix.replacement
    ]


def _applies(edit: Correction, turn: int, role: str) -> bool:
    return edit.turn == turn and edit.role in ("", role)


def _with_edits(snapshot: Snapshot, edits: list[Correction]) -> Snapshot:
    def untouched(turn: int, role: str) -> bool:
        return not any(_applies(edit, turn, role) for edit in edits)

    turns = tuple(_edited_turn(turn, edits) for turn in snapshot.turns)
    highlights = tuple(found for found in snapshot.outside.highlights if untouched(found.turn, found.role))
    corrections = tuple(
        c for c in snapshot.corrections if c.target == "fact" or c.action != "pin" or untouched(c.turn, c.role)
    )
    old_texts = [edit.value for edit in edits]
    old_texts += [m.text for t in snapshot.turns for m in t.memo.messages if not untouched(t.turn, m.role)]
    summary = snapshot.summary and replace(snapshot.summary, text=_without_echoes(snapshot.summary.text, old_texts))
    typed = [edit for edit in edits if edit.role in ("", "user")]
    told = [edit.value for edit in typed]
    told += [
        m.text for t in snapshot.turns for m in t.memo.messages if m.role == "user" and not untouched(t.turn, m.role)
    ]
    profile = _without_told(snapshot.outside.profile, told, [edit.replacement for edit in typed])
    outside = replace(snapshot.outside, highlights=highlights, profile=profile)
    return replace(snapshot, turns=turns, summary=summary, corrections=corrections, outside=outside)


def _without_told(profile: JsonObject, old_texts: list[str], new_texts: list[str]) -> JsonObject:
    """What an edited message told of its sender gives way to what the new text tells."""
    restated = {key: value for text in new_texts for key, value in possible_profile(text).items()}
    profile = dict(profile)
    for key, value in (field for text in dict.fromkeys(old_texts) for field in possible_profile(text).items()):
        if key == PREFERENCES and isinstance(profile.get(key), str):
            staying = [part for part in split_preferences(profile[key]) if part not in split_preferences(value)]
            profile[key] = added_up([*staying, restated.get(key, "")])
        elif profile.get(key) == value:
            profile[key] = restated.get(key, "")
    return {key: value for key, value in profile.items() if value != ""}


def _edited_turn(turn: PastTurn, edits: list[Correction]) -> PastTurn:
    messages, facts = list(turn.memo.messages), list(turn.memo.facts)
    for edit in edits:
        hit = [at for at, message in enumerate(messages) if _applies(edit, turn.turn, message.role)]
        if hit:
            role = messages[hit[0]].role
            rewritten = [Message(role, edit.replacement)] if edit.action == "correct" and edit.replacement else []
            messages = (
                messages[: hit[0]] + rewritten + [m for at, m in enumerate(messages) if at > hit[0] and at not in hit]
            )
            facts = [fact for message in messages for fact in text_facts(message.text, message.role)]
    return replace(turn, memo=replace(turn.memo, messages=tuple(messages), facts=tuple(facts)))


def _without_echoes(summary: str, old_texts: list[str]) -> str:
    """Drops the summary's lines that repeat a message: those that share three words in a row, or an id, with it."""
    runs: set[tuple[str, ...]] = set()
    for text in old_texts:
        words = re.findall(r"\w+", text.lower())
        runs |= _runs(words, 3) | {tuple(words)}
        runs |= {tuple(re.findall(r"\w+", fact.value.lower())) for fact in text_facts(text, "user")}

    def echoes(line: str) -> bool:
        words = re.findall(r"\w+", line.lower())
        return any(not runs.isdisjoint(_runs(words, size)) for size in (1, 2, 3))

    return "\n".join(line for line in summary.splitlines() if not echoes(line))


def _runs(words: list[str], size: int) -> set[tuple[str, ...]]:
    return {tuple(words[at : at + size]) for at in range(len(words) - size + 1)}
