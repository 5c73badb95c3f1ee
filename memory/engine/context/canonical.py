"""canonicalFacts: each current id once, under its path, in a row for the call or message that it came from."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeAlias

from memory.engine.context.focus import Focus
from memory.engine.context.sheet import Omission, Sheet
from memory.engine.context.state import State, place_of
from memory.engine.facts import key_stem
from memory.engine.snapshot import Correction, Fact
from memory.engine.values import Json, JsonObject, clip, compact

BLOCK = "canonicalFacts"
_Place: TypeAlias = tuple[int, int]
_SPEAKERS = {"user": -3, "attendant": -2, "assistant": -1}
_OPERATOR = -4
_TRUST = {"output": 1.0, "user": 1.2, "attendant": 1.2, "input": 0.9, "document": 0.5, "assistant": 0.3}
_SHORT_LIST = 3
_INDEX = re.compile(r"\[[^\]]*\]")


@dataclass(slots=True)
class _Row:
    source: str
    facts: list[Fact]
    shown: dict[str, list[Fact]] = field(default_factory=dict)
    # Told in full by another block.
    covered: bool = False


@lru_cache(maxsize=8192)
def _heading(path: str, key: str, origin: str) -> str:
    """The path with its indexes blanked, so that the members of a list share one."""
    if not path or origin == "document":
        return key
    return ("input." if origin == "input" else "") + _INDEX.sub("[]", path).removeprefix("[]" * path.count("[") + ".")


class CanonicalFacts:
    def __init__(self, sheet: Sheet, state: State, focus: Focus, corrections: tuple[Correction, ...]) -> None:
        self.sheet = sheet
        self.state = state
        self.corrections = [c for c in corrections if c.target == "fact" and c.action == "correct" and c.replacement]
        self.winners = {replacement.new for replacement in state.replaced}
        self.rows = _rows(state, {r.old for r in state.replaced} | {c.value for c in self.corrections})
        self.ranked = _ranked(self.rows, state, focus, self.winners)
        # Names make ids usable, but only when there is room for the ids themselves.
        self.labelled = len(self.ranked) * 100 < sheet.budget or sheet.budget >= 8_000

    def add_corrections(self, chars: int) -> None:
        floor = self.sheet.floor(chars)
        for at, correction in reversed(list(enumerate(self.corrections))):
            row = [correction.turn or None, "operator", {correction.key or "id": correction.replacement}]
            self.sheet.put(BLOCK, (0, _OPERATOR, at), compact(row), floor)

    def add(self, chars: int, is_elsewhere: Callable[[str], bool]) -> None:
        """The best ids that no other block holds."""
        self._add(chars, lambda row, fact: fact.value in self.winners or not (row.covered or is_elsewhere(fact.value)))

    def add_index(self, chars: int) -> None:
        """The ids that stand alone or in a short list, even where another block has them."""
        self._add(
            chars,
            lambda row, f: f.origin in ("output", "user") and ("[" not in f.path or len(row.facts) <= _SHORT_LIST),
        )

    def cost_of(self, place: _Place) -> int:
        """The characters that `cover` would free."""
        row = self.rows.get(place)
        return 0 if row is None or self._has_winner(row) else len(self.sheet.get(BLOCK, place))

    def cover(self, place: _Place) -> None:
        if (row := self.rows.get(place)) and not self._has_winner(row):
            row.covered = True
            row.shown.clear()
            self.sheet.remove(BLOCK, place)

    def cover_messages(self, turns: set[int]) -> None:
        for turn in turns:
            for position in _SPEAKERS.values():
                self.cover((turn, position))

    def latest(self, limit: int) -> list[JsonObject]:
        rows = sorted(self.rows.items(), reverse=True, key=lambda item: item[0])[:limit]
        facts = ((turn, row, fact) for (turn, _), row in rows for fact in row.facts[:5] if fact.origin != "assistant")
        found = [
            {"key": f.key, "value": f.value, "turn": turn, "tool": row.source, "path": f.path} for turn, row, f in facts
        ]
        return found[:limit]

    def omissions(self, is_elsewhere: Callable[[str], bool]) -> Iterator[Omission]:
        for replacement in self.state.replaced:
            yield Omission(BLOCK, f"id {replacement.old}", "superseded", replacement.old_turn, replacement.old_tool)
        for correction in self.corrections:
            yield Omission(BLOCK, f"id {clip(correction.value, 100)}", "superseded")
        for (turn, position), row in self.rows.items():
            if not row.covered and sum(map(len, row.shown.values())) < len(row.facts):
                shown = {fact.value for facts in row.shown.values() for fact in facts}
                if any(fact.value not in shown and not is_elsewhere(fact.value) for fact in row.facts):
                    tool = row.source if position >= 0 else ""
                    yield Omission(BLOCK, "ids", self.sheet.why_not(BLOCK), turn, tool, shortened=bool(shown))

    def _has_winner(self, row: _Row) -> bool:
        return bool(self.winners) and any(fact.value in self.winners for fact in row.facts)

    def _add(self, chars: int, wanted: Callable[[_Row, Fact], bool]) -> None:
        floor, misses = self.sheet.floor(chars), 0
        for place, heading, facts in self.ranked:
            row = self.rows[place]
            before = row.shown.get(heading, [])
            taken = {fact.value for fact in before}
            new = [fact for fact in facts if fact.value not in taken and wanted(row, fact)]
            while new and not self._put(place, row, row.shown | {heading: before + new}, floor):
                new = new[: len(new) * 2 // 3]
                misses += not new
            if misses > 5:
                break

    def _put(self, place: _Place, row: _Row, shown: dict[str, list[Fact]], floor: int) -> bool:
        entry = compact([place[0], row.source, {heading: self._cell(facts) for heading, facts in shown.items()}])
        fits = self.sheet.put(BLOCK, place, entry, floor)
        if fits:
            row.shown = shown
        return fits

    def _cell(self, facts: list[Fact]) -> Json:
        if self.labelled and all(fact.label for fact in facts):
            return {fact.value: fact.label for fact in facts}
        return facts[0].value if len(facts) == 1 else [fact.value for fact in facts]


def _rows(state: State, stale: set[str]) -> dict[_Place, _Row]:
    """Gives each value to its best source: the newest result, else a person, else a call's input, else the agent."""
    rows: dict[_Place, _Row] = {}
    # A short number such as 7 can be a room and a guest at once.
    taken: set[str | tuple[str, str]] = set(stale)

    def claim(place: _Place, source: str, facts: list[Fact]) -> None:
        for fact in facts:
            identity = (
                fact.value if len(fact.value) > 4 or not fact.value.isdigit() else (key_stem(fact.key), fact.value)
            )
            if identity not in taken and fact.value not in stale:
                taken.add(identity)
                if place not in rows:
                    rows[place] = _Row(clip(source, 80), [])
                rows[place].facts.append(fact)

    calls = [call for call in reversed(state.calls) if call.status != "error" and call.memo.facts]
    for call in calls:
        claim(place_of(call), call.name, [fact for fact in call.memo.facts if fact.origin == "output"])
    for origin in ("user", "attendant", "document", "input", "assistant"):
        if origin in _SPEAKERS:
            for turn in reversed(state.turns):
                claim((turn.turn, _SPEAKERS[origin]), origin, [f for f in turn.memo.facts if f.origin == origin])
        else:
            for call in calls:
                claim(place_of(call), call.name, [fact for fact in call.memo.facts if fact.origin == origin])
    return rows


def _ranked(
    rows: dict[_Place, _Row], state: State, focus: Focus, winners: set[str]
) -> list[tuple[_Place, str, list[Fact]]]:
    """Groups of ids, likeliest to be needed first."""
    used = {fact.value: 0.5 for call in state.calls[-20:] for fact in call.memo.facts if fact.origin == "input"}
    boosts = used | focus.mentions | dict.fromkeys(winners, 5.0)
    ages = {turn: age for age, turn in enumerate(sorted({turn for turn, _ in rows}, reverse=True))}
    scored = []
    for place, row in rows.items():
        groups: dict[tuple[str, float], list[Fact]] = {}
        for fact in row.facts:
            groups.setdefault((_heading(fact.path, fact.key, fact.origin), boosts.get(fact.value, 0.0)), []).append(
                fact
            )
        recency = 0.4 + 0.6 * 0.8 ** ages[place[0]]
        attention = max(boost for _, boost in groups)
        for (heading, boost), facts in groups.items():
            score = _TRUST[facts[0].origin] * (recency / (1 + len(facts) / 8) + 2 * boost + 0.5 * min(attention, 1))
            scored.append((score, place, heading, facts))
    scored.sort(key=lambda group: -group[0])
    return [(place, heading, facts) for _, place, heading, facts in scored]
