"""Making a value fit a number of characters of JSON, by its structure, with a mark at every cut."""

import re
from collections.abc import Sequence

from memory.engine.context.encoding import is_table, more
from memory.engine.values import Json, JsonObject, compact

MARK_CHARS = 24
_LEAST_PART = 70
_MARK = re.compile(r"…\[\+(\d{1,9}) (?:more|chars)\]")


def is_shortened(text: str) -> bool:
    return "…[+" in text


def fair_shares(sizes: Sequence[int], room: int, weights: Sequence[float] | None = None) -> list[int]:
    """Splits `room` by weight. No part gets more than its size, and what it leaves goes to the others."""
    weights = weights or [1.0] * len(sizes)
    shares, remaining = [0] * len(sizes), sum(weights)
    for at in sorted(range(len(sizes)), key=lambda at: sizes[at] / weights[at]):
        shares[at] = max(min(sizes[at], room, int(room * weights[at] / max(remaining, weights[at]) + 1e-6)), 0)
        room -= shares[at]
        remaining -= weights[at]
    return shares


def shorten_message(text: str, limit: int) -> str:
    """Keeps the start and the end, where the question usually is. `limit` counts the text as a JSON string."""
    return _shorten_text(text, limit, tail_share=0.35)


def shorten(value: Json, limit: int, terms: Sequence[str] = ()) -> Json:
    """`value` within `limit` characters, or a bare mark when nothing fits. Parts that hold a term are kept first."""
    if isinstance(value, str):
        return _shorten_text(value, limit, tail_share=0)
    if len(compact(value)) <= limit:
        return value
    if is_table(value):
        return _shorten_table(value, limit, terms)
    if isinstance(value, dict):
        return _shorten_record(value, limit, terms)
    return _shorten_list(value, limit, terms) if isinstance(value, list) else _shorten_text(str(value), limit, 0)


def _shorten_text(text: str, limit: int, tail_share: float) -> str:
    if len(text) <= limit and len(compact(text)) <= limit:
        return text
    keep = min(limit - len(more(len(text), "chars")) - 2, len(text) - 1)
    while keep > 0:
        tail_chars = int(keep * tail_share)
        head, tail = _whole_words(text, keep - tail_chars, len(text) - tail_chars)
        short = f"{head}{more(len(text) - len(head) - len(tail), 'chars')}{tail}"
        size = len(compact(short))
        if size <= limit:
            return short
        keep = min(keep - 1, keep * limit // size)
    return more(len(text), "chars")


def _whole_words(text: str, head_end: int, tail_start: int) -> tuple[str, str]:
    """Cuts at spaces where there are any near: half an id or half a price is worse than none."""
    space_before = text.rfind(" ", max(head_end - 40, 0), head_end + 1)
    space_after = text.find(" ", tail_start - 1, tail_start + 40)
    head = text[: space_before if space_before > 0 else head_end]
    return head, text[max(space_after, tail_start) :]


def _hits(text: str, terms: Sequence[str]) -> int:
    lowered = text.lower()
    return sum([term in lowered for term in terms])


def _choose(members: list[Json], room: int, terms: Sequence[str]) -> list[Json]:
    """The whole members that fit, in their order."""
    texts = [compact(member) for member in members]
    order = sorted(range(len(texts)), key=lambda at: -_hits(texts[at], terms)) if terms else range(len(texts))
    chosen = []
    for at in order:
        room -= len(texts[at]) + 1
        if room < 0:
            break
        chosen.append(at)
    return [members[at] for at in sorted(chosen)]


def _already_cut(mark: Json) -> int:
    match = _MARK.fullmatch(mark) if isinstance(mark, str) else None
    return int(match[1]) if match else 0


def _shorten_list(members: list[Json], limit: int, terms: Sequence[str]) -> Json:
    cut_before = _already_cut(members[-1]) if members else 0
    members = members[:-1] if cut_before else members
    room = limit - MARK_CHARS
    kept = _choose(members, room, terms)
    if len(kept) < min(len(members), 3) and room >= 2 * _LEAST_PART:
        few = members[: min(3, room // (2 * _LEAST_PART))]
        if len(few) > len(kept):
            kept = _share_among(few, room - len(few), terms)
    cut = len(members) - len(kept) + cut_before
    return [*kept, more(cut)] if kept and cut else kept or more(cut)


def _share_among(parts: list[Json], room: int, terms: Sequence[str]) -> list[Json]:
    shares = fair_shares([len(compact(part)) for part in parts], room)
    return [shorten(part, share, terms) for part, share in zip(parts, shares, strict=True)]


def _shorten_table(table: JsonObject, limit: int, terms: Sequence[str]) -> Json:
    rows, columns = table["rows"], table["columns"]
    total = len(rows) + _already_cut(table.get("more"))
    frame = table | {"rows": [], "more": more(total)}
    kept = _choose(rows, limit - len(compact(frame)), terms)
    if kept:
        return frame | {"rows": kept, "more": more(total - len(kept))}
    # Not one row fits whole, so the rows become records again, which can lose fields.
    names = [str(column) for column in columns]
    records = [dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in rows[:3]]
    return _shorten_list(records + ([more(total - len(records))] if total > len(records) else []), limit, terms)


def _shorten_record(record: JsonObject, limit: int, terms: Sequence[str]) -> Json:
    texts = {key: compact(value) for key, value in record.items() if key != "…"}
    room = limit - MARK_CHARS - 2
    kept: dict[str, int] = {}
    for key in sorted(texts, key=lambda key: -_worth(key, record[key], texts[key], terms)):
        least = min(len(texts[key]), _LEAST_PART)
        cost = len(compact(key)) + 2 + least
        if cost <= room:
            kept[key] = least
            room -= cost
    long = [key for key, least in kept.items() if least < len(texts[key])]
    weights = [_worth(key, record[key], texts[key], terms) for key in long]
    extras = fair_shares([len(texts[key]) - _LEAST_PART for key in long], room, weights)
    short = {key: value for key, value in record.items() if key in kept}
    for key, extra in zip(long, extras, strict=True):
        short[key] = shorten(record[key], _LEAST_PART + extra, terms)
    cut = len(texts) - len(kept) + _already_cut(record.get("…"))
    return (short | {"…": more(cut)} if cut else short) if short else more(cut)


def _worth(key: str, value: Json, text: str, terms: Sequence[str]) -> float:
    """Figures and nested records say most; flags, zeros and prose least, unless the user asked about them."""
    if isinstance(value, dict | list):
        worth = 3.0
    elif isinstance(value, str):
        worth = 1.0 if len(text) > _LEAST_PART else 2.0
    else:
        worth = 1.0 if value is True or not value else 4.0
    return worth + 1.5 * (_hits(key + text[:200], terms) > 0) if terms else worth
