"""The compact form of a tool's payload: no empty fields, no binaries, uniform lists as columns and rows."""

import re
from collections.abc import Callable
from itertools import islice

from memory.engine.facts.payloads import is_keyed_by_id
from memory.engine.values import Json, JsonObject, compact

_MAX_DEPTH = 12
_MAX_MEMBERS = 500
_MAX_NODES = 20_000
_MAX_COLUMNS = 60
_SMALL_RECORD = 4
_DATA_URI = re.compile(r"data:([\w.+-]{1,40}/[\w.+-]{1,80})(?:;[\w=.-]{1,40}){0,3};base64,([A-Za-z0-9+/_=-]*)")
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/_-])(?:[A-Za-z0-9+/_-]{400,}|(?:[A-Za-z0-9+/]{60,76}\r?\n){6,})={0,2}")
_SIGNATURES = {"iVBOR": "image/png", "/9j/": "image/jpeg", "R0lGOD": "image/gif", "JVBER": "application/pdf"}


def more(count: int, unit: str = "more") -> str:
    """The mark left wherever something was cut."""
    return f"…[+{count} {unit}]"


def is_table(value: Json) -> bool:
    """Strict, since a tool's own result may have `columns` and `rows` of any kind."""
    if not isinstance(value, dict) or not value.keys() <= {"everyRow", "columns", "rows", "more"}:
        return False
    columns, rows = value.get("columns"), value.get("rows")
    return (
        isinstance(columns, list)
        and isinstance(rows, list)
        and isinstance(value.get("everyRow", {}), dict)
        and str(value.get("more", "…[+")).startswith("…[+")
        and 0 < len({column for column in columns if isinstance(column, str)}) == len(columns)
        and all(isinstance(row, list) and len(row) == len(columns) for row in rows)
    )


def without_binaries(text: str, note: Callable[[str], str] = lambda encoded: "") -> str:
    """`note` adds to each placeholder, from the file's base64."""
    if ";base64," in text:
        text = _DATA_URI.sub(lambda match: _placeholder(match[1], len(match[2]) * 3 // 4, note(match[2])), text)
    if len(text) >= 400 and max(map(len, text.split(" "))) >= 400:
        text = _BASE64.sub(lambda match: _bare_placeholder(match[0], note), text)
    return text


def _bare_placeholder(run: str, note: Callable[[str], str]) -> str:
    kind = next((kind for start, kind in _SIGNATURES.items() if run.startswith(start)), "")
    # A held-down key or a rule of dashes is text.
    return _placeholder(kind or "data", len(run) * 3 // 4, note(run)) if kind or len(set(run[:400])) > 15 else run


def _placeholder(kind: str, size: int, note: str = "") -> str:
    amount = f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB" if size >= 1e3 else f"{size} bytes"
    return f"[binary {kind}, {amount}{note}]"


def tidy(value: Json, *, tables: bool = True) -> Json:
    cleaned = _Pruner().prune(value, _MAX_DEPTH)
    return _tabulated(cleaned) if tables else cleaned


class _Pruner:
    """Drops what is empty, and stops reading a payload that is far larger than any context."""

    def __init__(self) -> None:
        self.room = _MAX_NODES

    def prune(self, value: Json, depth: int) -> Json:
        if isinstance(value, str):
            return without_binaries(value)
        if not isinstance(value, dict | list) or not value:
            return value
        if depth == 0 or self.room <= 0:
            return more(len(value))
        self.room -= min(len(value), _MAX_MEMBERS)
        return self._record(value, depth - 1) if isinstance(value, dict) else self._members(value, depth - 1)

    def _members(self, members: list[Json], depth: int) -> list[Json]:
        kept = [self.prune(member, depth) for member in members[:_MAX_MEMBERS] if self.room > 0]
        return kept if len(kept) == len(members) else [*kept, more(len(members) - len(kept))]

    def _record(self, record: JsonObject, depth: int) -> Json:
        if record.get("type") == "Buffer" and isinstance(record.get("data"), list):
            return _placeholder("data", len(record["data"]))
        fields = {key: self.prune(value, depth) for key, value in islice(record.items(), _MAX_MEMBERS)}
        # In a small record, an empty list is the answer: {"slots": []}.
        empty: tuple[Json, ...] = (None, "", {}) if len(record) <= _SMALL_RECORD else (None, "", {}, [])
        kept = {key: value for key, value in fields.items() if value not in empty}
        if len(record) > _MAX_MEMBERS:
            kept["…"] = more(len(record) - _MAX_MEMBERS)
        return kept or fields


def _tabulated(value: Json) -> Json:
    """A table that saves nothing is dropped with those inside it: trying them again doubles the work at each depth."""
    if isinstance(value, dict):
        table = _table(_keyed_records(value))
        return _shorter(table, value) if table else {key: _tabulated(child) for key, child in value.items()}
    if not isinstance(value, list):
        return value
    marks = value[-1:] if value and isinstance(value[-1], str) and value[-1].startswith("…[+") else []
    table = _table(_listed_records(value[: len(value) - len(marks)]))
    if table is None:
        return [_tabulated(member) for member in value]
    return table | {"more": marks[0]} if marks else _shorter(table, value)


def _shorter(table: JsonObject, plain: Json) -> Json:
    return table if len(compact(table)) < len(compact(plain)) else plain


def _keyed_records(record: JsonObject) -> list[JsonObject]:
    if not all(isinstance(child, dict) and is_keyed_by_id(key) for key, child in record.items()):
        return []
    if any("key" in child for child in record.values()):
        return []
    return [child if key in child.values() else {"key": key, **child} for key, child in record.items()]


def _listed_records(members: list[Json]) -> list[JsonObject]:
    if all(isinstance(member, dict) for member in members):
        return members
    are_groups = all(
        member and isinstance(member, list) and all(isinstance(row, dict) and "group" not in row for row in member)
        for member in members
    )
    return [{"group": at, **row} for at, member in enumerate(members, 1) for row in member] if are_groups else []


def _table(records: list[JsonObject]) -> JsonObject | None:
    if len(records) < 2:
        return None
    flat = [_flattened(record) for record in records]
    columns = list({key: None for record in flat for key in record})
    if len(columns) > _MAX_COLUMNS or sum(map(len, flat)) < 0.6 * len(columns) * len(flat):
        return None
    shared = {key: value for key, value in flat[0].items() if all(_same(row.get(key), value) for row in flat)}
    columns = [key for key in columns if key not in shared]
    if not columns:
        return None
    cells: dict[str, list[Json]] = {}
    for key in columns:
        values = [record.get(key) for record in flat]
        inner = _inner_table(values)
        heading = f"{key}[{','.join(inner['columns'])}]" if inner else key
        if inner and heading not in columns and heading not in cells:
            rows = iter(inner["rows"])
            cells[heading] = [value and list(islice(rows, len(value))) for value in values]
            shared |= {f"{key}[].{name}": value for name, value in inner.get("everyRow", {}).items()}
        else:
            cells[key] = list(map(_tabulated, values))
    table = {"columns": list(cells), "rows": list(map(list, zip(*cells.values(), strict=True)))}
    return {"everyRow": shared, **table} if shared else table


def _inner_table(values: list[Json]) -> JsonObject | None:
    """One table for a column of lists of records, so that their keys are said once: `slots[id,time]`."""
    lists = [value for value in values if value is not None]
    if len(lists) < 2 or not all(isinstance(value, list) for value in lists):
        return None
    members = [member for value in lists for member in value]
    return _table(members) if all(isinstance(member, dict) for member in members) else None


def _same(one: Json, other: Json) -> bool:
    return type(one) is type(other) and bool(one == other)


def _flattened(record: JsonObject) -> JsonObject:
    """A small object of plain values becomes columns of its own: `price.amount`, `price.currency`."""
    flat: JsonObject = {}
    for key, value in record.items():
        is_small = isinstance(value, dict) and 0 < len(value) <= 8
        if is_small and not any(isinstance(v, dict | list) or f"{key}.{k}" in record for k, v in value.items()):
            flat |= {f"{key}.{name}": child for name, child in value.items()}
        else:
            flat[key] = value
    return flat
