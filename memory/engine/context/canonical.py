"""canonicalFacts: each current id once, under its path, in a row for the call or message that it came from."""

import re
from collections.abc import Iterable
from itertools import product

from memory.engine.context.budget import Omission, Sheet
from memory.engine.context.fact_rows import OPERATOR, SPEAKERS, Batch, Place, Row, fact_rows, ranked_ids, ranked_rows
from memory.engine.context.focus import Focus
from memory.engine.context.state import State
from memory.engine.snapshot import Correction, Fact, PastCall
from memory.engine.values import Json, JsonObject, clip, compact

BLOCK = "canonicalFacts"
# From this budget up, rows go in whole and with their names: choosing id by id would cost time and gain little.
_ROOMY = 8_000
_SHORT_LIST = 3
_MAX_MISSES = 5
# The least that a row spends on its turn, a heading and punctuation.
_ROW_CHARS = 14
_INDEX = re.compile(r"\[[^\]]*\]")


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
        self.rows = fact_rows(state, {r.old for r in state.replaced} | {c.value for c in self.corrections})
        # What each row shows, if anything.
        self.shown: dict[Place, list[Fact]] = {}
        self.key_values: dict[Place, JsonObject] = {}
        # Rows that another block tells in full.
        self.covered: set[Place] = set()
        # Ids that the ledger or the latest exchange already shows.
        self.elsewhere: set[str] = set()
        # Names make ids usable, but not at the price of the ids themselves. None stands for all.
        self.named: set[str] | None = None
        if sheet.budget >= _ROOMY:
            self.batches = ranked_rows(self.rows, focus, self.winners)
        else:
            self.batches, asked_about = ranked_ids(self.rows, state, focus, self.winners)
            size = sum([len(f.value) + len(f.label) + 6 for row in self.rows.values() for f in row.facts])
            self.named = None if size + 50 * len(self.rows) < sheet.share(0.55) else asked_about

    def add_corrections(self, chars: int) -> None:
        floor = self.sheet.floor(chars)
        for at, correction in reversed(list(enumerate({c.replacement: c for c in self.corrections}.values()))):
            row = [correction.turn or None, "operator", {correction.key or "id": correction.replacement}]
            self.sheet.put(BLOCK, (0, OPERATOR, at), compact(row), floor)

    def add(self, chars: int) -> None:
        """The best ids that no other block holds."""
        held, covered = self.elsewhere - self.winners, self.covered
        missing = (
            (row, facts if held.isdisjoint(row.values) else [fact for fact in facts if fact.value not in held])
            for row, facts in self.batches
            if not row.values <= held and row.place not in covered
        )
        self._add(chars, missing)

    def add_index(self, chars: int) -> None:
        """Ids that another block holds too, so that the agent finds the main ones in one place. Long lists go last."""
        floor = self.sheet.floor(chars)
        self._add(chars, map(_outside_long_lists, filter(_is_sourced, self.batches)))
        self._add(self.sheet.room - floor, filter(_is_sourced, self.batches))

    def add_key_values(self, chars: int, calls: Iterable[PastCall], *, new_rows: bool = False) -> None:
        """A result's amounts, dates and state beside its ids. With `new_rows`, even if none is shown yet."""
        floor = self.sheet.floor(chars)
        for call in calls:
            row, shown = self.rows.get(call.place), self.shown.get(call.place)
            if row and (shown or new_rows) and call.memo.key_values and row.place not in self.state.outdated:
                self.key_values[row.place] = call.memo.key_values
                if not self._put(row, shown or row.facts[:1], floor):
                    del self.key_values[row.place]

    def cost_of(self, place: Place) -> int:
        """The characters that `cover` would free."""
        row = self.rows.get(place)
        return 0 if row is None or self._has_winner(row) else len(self.sheet.get(BLOCK, place))

    def cover(self, place: Place) -> None:
        if (row := self.rows.get(place)) and place not in self.covered and not self._has_winner(row):
            self.covered.add(place)
            self._remove(place)

    def hand_over(self, place: Place, entry: str) -> None:
        """Gives up the ids that a shortened result still shows."""
        if (row := self.rows.get(place)) and not self._has_winner(row):
            self.elsewhere.update([fact.value for fact in row.facts if f'"{fact.value}"' in entry])
            if rest := [fact for fact in self.shown.get(place, ()) if fact.value not in self.elsewhere]:
                self._put(row, rest, 0)
            else:
                self._remove(place)

    def cover_messages(self, turns: set[int]) -> None:
        for place in self.rows.keys() & product(turns, SPEAKERS.values()):
            self.cover(place)

    def latest(self, limit: int) -> list[JsonObject]:
        rows = [self.rows[place] for place in sorted(self.rows, reverse=True)[:limit]]
        facts = [(row, fact) for row in rows for fact in row.facts[:5] if fact.origin != "assistant"]
        return [
            {"key": fact.key, "value": fact.value, "turn": row.place[0], "tool": row.source, "path": fact.path}
            for row, fact in facts[:limit]
        ]

    def omissions(self) -> list[Omission]:
        reason, shown, elsewhere = self.sheet.why_not(BLOCK), self.shown, self.elsewhere
        return [
            *[Omission(BLOCK, f"id {r.old}", "superseded", r.old_turn, r.old_tool) for r in self.state.replaced],
            *[Omission(BLOCK, f"id {clip(correction.value, 100)}", "superseded") for correction in self.corrections],
            *[
                Omission(BLOCK, "ids", reason, place[0], row.source if place[1] >= 0 else "", place in shown)
                for place, row in self.rows.items()
                if not row.values <= elsewhere
                and place not in self.covered
                and (place not in shown or self._lacks_some(row, shown[place]))
            ],
        ]

    def _lacks_some(self, row: Row, shown: list[Fact]) -> bool:
        elsewhere = self.elsewhere
        needed = [fact for fact in row.facts if fact.value not in elsewhere]
        return needed != shown and not set(map(id, shown)).issuperset(map(id, needed))

    def _has_winner(self, row: Row) -> bool:
        return not self.winners.isdisjoint(row.values)

    def _add(self, chars: int, batches: Iterable[Batch]) -> None:
        floor, misses = self.sheet.floor(chars), 0
        for row, new in batches:
            shown = self.shown.get(row.place, [])
            if shown and new:
                if new == shown:
                    continue
                taken = set(map(id, shown))
                new = [fact for fact in new if id(fact) not in taken]
            while new and not self._put(row, shown + new, floor):
                new = new[: len(new) * 2 // 3] if self.sheet.room - floor > 10 else []
                misses += not new
            if misses > _MAX_MISSES:
                break

    def _put(self, row: Row, facts: list[Fact], floor: int) -> bool:
        place = row.place
        if place not in self.shown and _least_size(row, facts) > self.sheet.room - floor:
            return False
        fits = self.sheet.put(BLOCK, place, self._entry(row, facts), floor)
        if fits:
            self.shown[place] = facts
        return fits

    def _remove(self, place: Place) -> None:
        self.shown.pop(place, None)
        self.sheet.remove(BLOCK, place)

    def _entry(self, row: Row, facts: list[Fact]) -> str:
        named = self.named
        cells: dict[str, list[Json]] = {}
        for fact in facts:
            has_name = fact.label and (named is None or fact.value in named)
            cells.setdefault(_heading(fact.path, fact.key, fact.origin), []).append(
                {fact.value: fact.label} if has_name else fact.value
            )
        ids = {heading: cell[0] if len(cell) == 1 else cell for heading, cell in cells.items()}
        return compact([row.place[0], row.source, ids | self.key_values.get(row.place, {})])


def _least_size(row: Row, facts: list[Fact]) -> int:
    return _ROW_CHARS + len(row.source) + sum([len(fact.value) for fact in facts])


def _is_sourced(batch: Batch) -> bool:
    return batch[1][0].origin in ("output", "user", "document")


def _outside_long_lists(batch: Batch) -> Batch:
    row, facts = batch
    return batch if len(row.facts) <= _SHORT_LIST else (row, [fact for fact in facts if "[" not in fact.path])
