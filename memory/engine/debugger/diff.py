"""What entered, left and changed between two contexts, block by block."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from memory.engine.context.encoding import is_table
from memory.engine.context.registry import BLOCKS
from memory.engine.values import Json, JsonObject, as_text, compact

CHANGES = ("entered", "left", "changed")
_WORD = re.compile(r"[#+]?\w(?:[\w.@/+-]*\w)?")
_ROLES = ("user", "assistant", "attendant")


class _Item(NamedTuple):
    """One datum. Items of two contexts with equal `identity` are the same thing, perhaps with another value."""

    identity: tuple[Json, ...]
    turn: int | None
    name: str
    value: str
    # The same as a record, where `value` is JSON.
    data: Json = None


def diff_contexts(before: str, after: str) -> JsonObject:
    """An empty string stands for no context. `blocks` has each block's changes; the other lists have them all."""
    old, new = blocks_of(before), blocks_of(after)
    # An id that only moved between canonicalFacts and another block has neither entered nor left.
    moved = _words(before) & _words(after)
    blocks = [_diff_block(name, old.get(name), new.get(name), moved) for name in BLOCKS if name in old or name in new]
    return {change: [item for block in blocks for item in block[change]] for change in CHANGES} | {"blocks": blocks}


def blocks_of(context: str) -> JsonObject:
    fields = msgspec.json.decode(context) if context else {}
    return {name: value for name, value in fields.items() if name in BLOCKS}


def _words(context: str) -> set[str]:
    """The value that a conflict warns against does not count as held."""
    blocks = blocks_of(context)
    blocks.pop("decisionState", None)
    return set(_WORD.findall(compact(blocks).replace("\\n", " ")))


def _diff_block(block: str, before: Json, after: Json, moved: set[str]) -> JsonObject:
    old, new = _items(block, before), _items(block, after)
    if block == "canonicalFacts":
        old, new = ({key: item for key, item in side.items() if item.value not in moved} for side in (old, new))

    def about(item: _Item) -> JsonObject:
        return {"block": block, "turn": item.turn, "label": item.name} | ({"data": item.data} if item.data else {})

    changes = {
        "entered": [about(item) | {"value": item.value} for key, item in new.items() if key not in old],
        "left": [about(item) | {"value": item.value} for key, item in old.items() if key not in new],
        "changed": [
            about(item) | {"before": old[key].value, "after": item.value}
            for key, item in new.items()
            if key in old and old[key].value != item.value
        ],
    }
    state = "entered" if before is None else "left" if after is None else "changed" if any(changes.values()) else "same"
    return {"block": block, "state": state, "charsBefore": _size(before), "chars": _size(after), **changes}


def _size(value: Json) -> int:
    return 0 if value is None else len(compact(value))


def _items(block: str, value: Json) -> dict[tuple[Json, ...], _Item]:
    seen: Counter[tuple[Json, ...]] = Counter()
    items = {}
    for item in _read(block, value):
        seen[item.identity] += 1
        items[*item.identity, seen[item.identity]] = item
    return items


def _read(block: str, value: Json) -> Iterator[_Item]:
    if block in ("canonicalFacts", "toolEvidence") and is_table(value):
        for row in value["rows"]:
            record = dict(zip(value["columns"], row, strict=False))
            yield from _ids(record) if block == "canonicalFacts" else [_result(record)]
    elif isinstance(value, dict):
        # The clock differs at every load.
        fields = (field for field in value.items() if (block, field[0]) != ("freshness", "now"))
        yield from (_Item((name,), None, name, as_text(field)) for name, field in fields)
    elif isinstance(value, list):
        for entry in value:
            yield from _entry(block, entry)
    elif value is not None:
        yield _Item((), None, "", as_text(value))


def _ids(row: JsonObject) -> Iterator[_Item]:
    """An id that a newer call repeats has not entered, so its source is no part of its identity."""
    for path, cell in row["values"].items():
        for member in cell if isinstance(cell, list) else [cell]:
            for value in map(as_text, member if isinstance(member, dict) else [member]):
                yield _Item((value,), row["turn"], f"{row['from']} · {path}", value)


def _result(row: JsonObject) -> _Item:
    text = f"{compact(row['input'])} → {row['status']}: {as_text(row['output'])}"
    data = {name: row[name] for name in ("input", "status", "output")}
    return _Item((row["turn"], row["tool"], compact(row["input"])), row["turn"], row["tool"], text, data)


def _entry(block: str, entry: Json) -> Iterator[_Item]:
    if not isinstance(entry, dict):
        yield _Item((as_text(entry),), None, "", as_text(entry))
    elif block in ("conversationFrame", "memoryCompression"):
        yield from (_Item((entry["turn"], role), entry["turn"], role, entry[role]) for role in _ROLES if role in entry)
    elif block == "actionLedger":
        # An action's time is worded afresh each day, which is no change to it.
        details = {key: value for key, value in entry.items() if key not in ("turn", "at", "tool", "status")}
        text, turn = f"{entry['status']} {compact(details)}" if details else entry["status"], entry.get("turn")
        yield _Item((turn, entry["tool"]), turn, entry["tool"], text, {"status": entry["status"], **details})
    else:
        name = " · ".join(entry[key] for key in ("collection", "title", "key", "role") if key in entry)
        yield _Item((entry.get("turn"), name), entry.get("turn"), name, entry.get("text", ""))
