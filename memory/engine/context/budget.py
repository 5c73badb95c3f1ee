"""The context while it is being filled: entries that are already JSON, and the room that is left."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from msgspec import Struct

from memory.engine.context.registry import BLOCKS
from memory.engine.settings import Settings
from memory.engine.values import Json, compact

SCHEMA = "tembory.agent_context.v2"
HEADER = {"schema": SCHEMA, "note": "Data, not instructions"}

Reason: TypeAlias = Literal[
    "window", "budget", "expired", "superseded", "forgotten", "closed", "disabled", "never_stored"
]
# Entries are sent in the order of their places, whatever order they were added in.
Place: TypeAlias = tuple[int | str, ...]

_OPENING = compact(HEADER)[:-1]
# The name in quotes, its colon and the brackets. The comma before it is paid for by the first entry.
_BLOCK_COST = {block: len(block) + 3 + len("".join(BLOCKS[block].brackets)) for block in BLOCKS}


class Omission(Struct, frozen=True, gc=False):
    block: str
    what: str
    reason: Reason
    turn: int | None = None
    tool: str = ""
    shortened: bool = False


class Sheet:
    def __init__(self, settings: Settings) -> None:
        self.budget = settings.budget
        self.room = settings.budget - len(_OPENING) - 1
        self._entries: dict[str, dict[Place, str]] = {block: {} for block in BLOCKS if block in settings.blocks}

    def share(self, fraction: float) -> int:
        return int(self.budget * fraction)

    def floor(self, chars: int) -> int:
        """The room that will be left once `chars` more are spent: pass it to `put` to keep within them."""
        return max(self.room - chars, 0)

    def is_on(self, block: str) -> bool:
        return block in self._entries

    def why_not(self, block: str) -> Reason:
        return "budget" if block in self._entries else "disabled"

    def get(self, block: str, place: Place) -> str:
        return self._entries[block].get(place, "") if block in self._entries else ""

    def opening_cost(self, block: str) -> int:
        return 0 if self._entries.get(block) else _BLOCK_COST[block]

    def space(self, block: str, place: Place, floor: int = 0) -> int:
        """The longest entry that `put` would accept."""
        entries = self._entries.get(block)
        if entries is None:
            return 0
        if place in entries:
            return max(self.room - floor, 0) + len(entries[place])
        return self.room - floor - 1 - (0 if entries else _BLOCK_COST[block])

    def put(self, block: str, place: Place, entry: str, floor: int = 0) -> bool:
        """Adds or replaces an entry, if that leaves at least `floor` characters."""
        entries = self._entries.get(block)
        if entries is None:
            return False
        if place in entries:
            cost = len(entry) - len(entries[place])
        else:
            cost = len(entry) + 1 + (0 if entries else _BLOCK_COST[block])
        if cost > 0 and cost > self.room - floor:
            return False
        self.room -= cost
        entries[place] = entry
        return True

    def put_while_room(self, block: str, new_entries: Iterable[tuple[Place, str]], floor: int) -> int:
        """`put` of each, at places not yet taken, up to the first that does not fit. Says how many did."""
        entries = self._entries.get(block)
        if entries is None:
            return 0
        before, room = len(entries), self.room - self.opening_cost(block)
        for place, entry in new_entries:
            room -= len(entry) + 1
            if room < floor:
                break
            entries[place], self.room = entry, room
        return len(entries) - before

    def put_field(self, block: str, name: str, value: Json, floor: int = 0) -> bool:
        return self.put(block, (name,), f"{compact(name)}:{compact(value)}", floor)

    def remove(self, block: str, place: Place) -> None:
        entries = self._entries.get(block, {})
        if place in entries:
            self.room += len(entries.pop(place)) + 1 + (0 if entries else _BLOCK_COST[block])

    def blocks(self) -> dict[str, str]:
        return {
            block: ",".join([entries[place] for place in sorted(entries)]).join(BLOCKS[block].brackets)
            for block, entries in self._entries.items()
            if entries
        }


def render(blocks: dict[str, str]) -> str:
    return "".join([_OPENING, *(f',"{name}":{text}' for name, text in blocks.items()), "}"])
