"""Making a value fit a number of characters of JSON, by its structure, with a mark at every cut."""

import re
from collections.abc import Mapping, Sequence
from operator import truediv
from types import MappingProxyType

from memory.engine.context.encoding import is_table, more
from memory.engine.context.excerpts import relevance, shorten_text
from memory.engine.values import Json, JsonObject, compact

_MARK_CHARS = 20
_LEAST_PART = 70
_LONG_PART = 300
_WIDE_CELL = 60
_WEIGHED_CHARS = 2_000
_MARK = re.compile(r"…\[\+(\d{1,9}) (?:more|chars)\]")
_NO_TERMS: Mapping[str, float] = MappingProxyType({})


def is_shortened(text: str) -> bool:
    return "…[+" in text


def says_nothing(value: Json) -> bool:
    """Whether shortening left marks alone."""
    if isinstance(value, dict | list):
        return bool(value) and all(map(says_nothing, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and _MARK.fullmatch(value) is not None


def fair_shares(sizes: Sequence[int], room: int, weights: Sequence[float] | None = None) -> list[int]:
    """Splits `room` by weight. No part gets more than its size, and what it leaves goes to the others."""
    weights = weights or [1.0] * len(sizes)
    shares, remaining = [0] * len(sizes), sum(weights)
    for _, at in sorted(zip(map(truediv, sizes, weights), range(len(sizes)), strict=True)):
        size, weight = sizes[at], weights[at]
        if room > 0 and size > 0:
            due = int(room * weight / remaining + 1e-6) if remaining > weight else room
            shares[at] = size if size < due else due
            room -= shares[at]
        remaining -= weight
    return shares


def shorten(value: Json, limit: int, terms: Mapping[str, float] = _NO_TERMS) -> Json:
    """`value` within `limit` characters, or a bare mark when nothing fits. Parts that hold a term are kept first."""
    if isinstance(value, str):
        return shorten_text(value, limit, terms)
    if len(compact(value)) <= limit:
        return value
    if is_table(value):
        return _shorten_table(value, limit, terms)
    if isinstance(value, dict):
        return _shorten_record(value, limit, terms)
    return _shorten_list(value, limit, terms) if isinstance(value, list) else shorten_text(str(value), limit, _NO_TERMS)


def _best_first(texts: list[str], terms: Mapping[str, float]) -> list[int]:
    everything = "".join(texts).lower() if terms else ""
    present = {term: weight for term, weight in terms.items() if term in everything}
    order = list(range(len(texts)))
    return sorted(order, key=lambda at: -relevance(texts[at], present)) if present else order


def _that_fit(order: list[int], sizes: list[int], room: int) -> list[int]:
    for count, at in enumerate(order):
        room -= sizes[at] + 1
        if room < 0:
            return sorted(order[:count])
    return sorted(order)


def _already_cut(mark: Json) -> int:
    match = _MARK.fullmatch(mark) if isinstance(mark, str) else None
    return int(match[1]) if match else 0


def _shorten_list(members: list[Json], limit: int, terms: Mapping[str, float]) -> Json:
    cut_before = _already_cut(members[-1]) if members else 0
    members = members[:-1] if cut_before else members
    room = limit - (2 if len(members) == 1 and not cut_before else _MARK_CHARS)
    texts = [compact(member) for member in members]
    order = _best_first(texts, terms)
    kept = [members[at] for at in _that_fit(order, list(map(len, texts)), room)]
    few = sorted(order[: min(3, max(room // (2 * _LEAST_PART), room >= _LEAST_PART))])
    if len(few) > len(kept):
        shares = fair_shares([len(texts[at]) for at in few], room - len(few))
        kept = [_shorten_member(members[at], share, terms) for at, share in zip(few, shares, strict=True)]
    cut = len(members) - len(kept) + cut_before
    return [*kept, more(cut)] if kept and cut else kept or more(cut)


def _shorten_member(member: Json, limit: int, terms: Mapping[str, float]) -> Json:
    """A list in a list is often a row, whose values mean what their places say. None of them may move."""
    if not isinstance(member, list) or (size := len(compact(member))) <= limit:
        return shorten(member, limit, terms)
    extra = limit - _least_size(member, size)
    return _shorten_cells(member, extra, terms) if extra >= 0 else _shorten_list(member, limit, _NO_TERMS)


def _shorten_table(table: JsonObject, limit: int, terms: Mapping[str, float]) -> Json:
    """Long cells are shortened before rows are dropped: a row's name, id and price say more than its description."""
    rows = table["rows"]
    total = len(rows) + _already_cut(table.get("more"))
    frame = table | {"rows": [], "more": more(total)}
    if "everyRow" in table:
        shared = shorten(table["everyRow"], max(limit // 4, limit - len(compact([frame["columns"], rows])) - 60), terms)
        frame["everyRow"] = shared if isinstance(shared, dict) else {"…": shared}
    room = limit - len(compact(frame))
    texts = [compact(row) for row in rows]
    order = _best_first(texts, terms)
    least = [_least_size(row, len(text)) for row, text in zip(rows, texts, strict=True)]
    if table["columns"][:1] == ["group"]:
        order = _by_group(order, [compact(row[0]) for row in rows])
    chosen = _that_fit(order, least, room)
    if not chosen:
        # Not one row fits, so the rows become records again, which can lose fields.
        best = [rows[at] for at in sorted(order[:3])]
        records = [table.get("everyRow", {}) | dict(zip(table["columns"], row, strict=True)) for row in best]
        return _shorten_list(records + ([more(total - len(best))] if total > len(best) else []), limit, terms)
    spare = room - sum([least[at] + 1 for at in chosen])
    weights = [3.0 if at == order[0] else 1.0 for at in chosen]
    extras = fair_shares([len(texts[at]) - least[at] for at in chosen], spare, weights)
    frame["rows"] = [
        rows[at] if least[at] + extra == len(texts[at]) else _shorten_cells(rows[at], extra, terms)
        for at, extra in zip(chosen, extras, strict=True)
    ]
    frame["more"] = more(total - len(chosen))
    return frame if total > len(chosen) else {key: value for key, value in frame.items() if key != "more"}


def _by_group(order: list[int], groups: list[str]) -> list[int]:
    """The legs of one journey, or the lines of one order, stay together."""
    rank = {group: at for at, group in enumerate(dict.fromkeys(groups[at] for at in order))}
    return sorted(order, key=lambda at: (rank[groups[at]], at))


def _least_size(row: list[Json], size: int) -> int:
    if size <= _WIDE_CELL:
        return size
    return size - sum([width - _least_cell(width) for width in _widths(row)])


def _widths(row: list[Json]) -> list[int]:
    """Only the cells that may be long are measured."""
    return [
        len(compact(cell)) if isinstance(cell, dict | list) or (isinstance(cell, str) and len(cell) > 40) else 0
        for cell in row
    ]


def _least_cell(width: int) -> int:
    return width if width <= _WIDE_CELL else _MARK_CHARS + width // 16


def _shorten_cells(row: list[Json], extra: int, terms: Mapping[str, float]) -> list[Json]:
    widths = _widths(row)
    extras = fair_shares([width - _least_cell(width) for width in widths], extra)
    return [
        cell if width <= _WIDE_CELL else shorten(cell, _least_cell(width) + share, terms)
        for cell, width, share in zip(row, widths, extras, strict=True)
    ]


def _shorten_record(record: JsonObject, limit: int, terms: Mapping[str, float]) -> Json:
    cut_before = _already_cut(record.get("…"))
    texts = {key: compact(value) for key, value in record.items() if key != "…" or not cut_before}
    worth = {key: _worth(key, record[key], text, terms) for key, text in texts.items()}
    room = limit - _MARK_CHARS - 4
    nested = sum([isinstance(record[key], dict | list) and len(text) > _LEAST_PART for key, text in texts.items()])
    kept: dict[str, int] = {}
    for key in sorted(texts, key=lambda key: -worth[key]):
        is_nested = isinstance(record[key], dict | list)
        least = min(len(texts[key]), max(_LEAST_PART, limit // (2 * nested) if is_nested and nested else 0))
        cost = len(compact(key)) + 2 + least
        if cost <= room:
            kept[key] = least
            room -= cost
    long = [key for key, least in kept.items() if least < len(texts[key])]
    extras = fair_shares([len(texts[key]) - kept[key] for key in long], room, [worth[key] for key in long])
    short = {key: value for key, value in record.items() if key in kept}
    for key, extra in zip(long, extras, strict=True):
        short[key] = shorten(record[key], kept[key] + extra, terms)
    cut = len(texts) - len(kept) + cut_before
    return (short | {"…": more(cut)} if cut else short) if short else more(cut)


def _worth(key: str, value: Json, text: str, terms: Mapping[str, float]) -> float:
    """Figures and nested records say most; flags, zeros and prose least, unless the user asked about them."""
    if isinstance(value, dict | list):
        worth = 6.0 if len(text) > _LONG_PART else 3.0
    elif isinstance(value, str):
        worth = 1.0 if len(text) > _LEAST_PART else 2.0
    else:
        worth = 1.0 if value is True or not value else 4.0
    return worth + 1.5 * min(relevance(key + text[:_WEIGHED_CHARS], terms), 1) if terms else worth
