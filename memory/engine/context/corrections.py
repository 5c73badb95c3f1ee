"""Applying an operator's corrections to a snapshot, before any block reads it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memory.engine.context.forgetting import Eraser, whole_value_pattern
from memory.engine.facts import text_facts
from memory.engine.profile import stated_profile
from memory.engine.snapshot import Correction, Message, PastTurn, Snapshot
from memory.engine.values import as_text


def corrected(snapshot: Snapshot) -> Snapshot:
    """The snapshot with corrected messages rewritten, and no trace of what was forgotten."""
    if not snapshot.corrections:
        return snapshot
    edits = {(c.turn, c.role): c for c in snapshot.corrections if c.target == "message" and c.action != "pin"}
    if edits:
        snapshot = _with_edits(snapshot, list(edits.values()))
    snapshot = _with_fixed_facts(snapshot)
    values = forgotten_values(snapshot.corrections)
    return Eraser(values).snapshot(snapshot) if values else snapshot


def forgotten_values(corrections: Sequence[Correction]) -> set[str]:
    return {c.value.strip() for c in corrections if c.action == "forget" and c.target == "fact" and c.value.strip()}


def _with_fixed_facts(snapshot: Snapshot) -> Snapshot:
    """Follows each corrected value to its last replacement, and puts that in pins, the profile and the summary."""
    fixes: dict[str, Correction] = {}
    for fix in snapshot.corrections:
        if fix.target == "fact" and fix.action == "correct" and fix.value and fix.replacement:
            fixes[fix.value] = fix
            fixes = {
                old: replace(c, replacement=fix.replacement) if c.replacement == fix.value else c
                for old, c in fixes.items()
                if old != fix.replacement
            }
    new = {old: fix.replacement for old, fix in fixes.items()}
    others = [
        replace(c, value=new.get(c.value, c.value)) if (c.target, c.action) == ("fact", "pin") else c
        for c in snapshot.corrections
        if (c.target, c.action) != ("fact", "correct")
    ]
    profile = {key: new.get(as_text(value), value) for key, value in snapshot.outside.profile.items()}
    summary = snapshot.summary
    # A short value such as "2" means something else almost wherever it stands.
    if summary and (distinct := [old for old in new if len(old) > 3]):
        text = whole_value_pattern(distinct).sub(lambda match: new.get(match[0], match[0]), summary.text)
        summary = replace(summary, text=text)
    outside = replace(snapshot.outside, profile=profile)
    return replace(snapshot, corrections=(*others, *fixes.values()), outside=outside, summary=summary)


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
    withdrawn = [field for text in dict.fromkeys(old_texts) for field in stated_profile(text).items()]
    restated = {key: value for edit in edits for key, value in stated_profile(edit.replacement).items()}
    profile = {
        key: restated[key] if (key, value) in withdrawn else value
        for key, value in snapshot.outside.profile.items()
        if key in restated or (key, value) not in withdrawn
    }
    outside = replace(snapshot.outside, highlights=highlights, profile=profile)
    return replace(snapshot, turns=turns, summary=summary, corrections=corrections, outside=outside)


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
