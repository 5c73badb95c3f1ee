"""The values in a call's input or result."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple

from memory.engine.languages import plain, says
from memory.engine.tools.names import name_words
from memory.engine.typed.speech import cents, spoken_values, unit
from memory.engine.typed.value import Value
from memory.engine.values import Json, JsonObject

_MAX_NODES = 1_500
_MAX_PROSE_CHARS = 6_000
# UTC is the zone of a project that has set none. Its customers may be anywhere in the Americas or western Europe.
_USUAL_OFFSETS = (-3, -4, -5, -6, -7, -8, 1, 2)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]{0,13}(?:Z| ?[+-]\d\d(?::?\d\d)?)?")
_NUMBER = re.compile(r"\d{1,9}(?:[.,]\d{1,3}){0,4}")
_WORTH_READING = re.compile(r"\d[/:h ]|\d-\d\d-\d|[$€£]| \d")


class Leaf(NamedTuple):
    # The words of its own key, and of the key above: "date time" and "start" for `start.dateTime`.
    key: str
    parent: str
    value: Json
    record: JsonObject


def leaves(payload: Json) -> Iterator[Leaf]:
    """The scalars of a payload, shallow ones first, up to a fixed number."""
    queue, room = deque([Leaf("", "", payload, {})]), _MAX_NODES
    while queue:
        key, parent, value, record = leaf = queue.popleft()
        if isinstance(value, dict):
            queue += (
                Leaf(" ".join(name_words(name)), key, value[name], value)
                for name, _ in zip(value, range(room), strict=False)
            )
        elif isinstance(value, list):
            queue += (Leaf(key, parent, item, record) for item in value[: max(room, 0)])
        else:
            yield leaf
        room -= len(value) if isinstance(value, dict | list) else 0


def payload_values(payload: Json, now: datetime) -> list[Value]:
    """Days and hours are those of `now`'s time zone. Stamps such as `createdAt` are left out."""
    found: list[Value] = []
    room = _MAX_PROSE_CHARS
    for leaf in leaves(payload):
        role, text = _role(leaf.key), str(leaf.value).strip()
        if role == "stamp" or leaf.value is None or isinstance(leaf.value, bool):
            continue
        values: list[Value] = []
        if _MOMENT.fullmatch(text):
            values = _moment(text, now)
        elif _NUMBER.fullmatch(text):
            values = _number(leaf, role, text)
        elif room > 0 and _WORTH_READING.search(text, 0, room):
            values, room = spoken_values(text[:room], now.date()), room - len(text)
        found += (
            replace(value, key=f"{leaf.parent} {leaf.key}".strip(), about=_about(leaf, value)) for value in values
        )
    return found


def _about(leaf: Leaf, value: Value) -> str:
    if value.kind != "amount":
        return ""
    names = [name for name in leaf.record.values() if isinstance(name, str) and len(name) < 60 and name[:1].isupper()]
    return plain(" ".join([leaf.key, *names[:2], str(leaf.value)[max(value.start - 30, 0) : value.start]]))


@lru_cache(maxsize=4096)
def _role(key: str) -> str:
    return next((role for role in ("stamp", "id", "count", "money") if says(f"keys.{role}", key)), "")


def _moment(text: str, now: datetime) -> list[Value]:
    try:
        moment = datetime.fromisoformat(text)
        local = [moment.astimezone(now.tzinfo) if moment.tzinfo else moment]
        if moment.tzinfo and now.tzname() == "UTC":
            local += [moment] if moment.utcoffset() else [moment + timedelta(hours=hours) for hours in _USUAL_OFFSETS]
    except (ValueError, OverflowError):
        return []
    if moment.tzinfo and (moment.second or moment.microsecond) and abs(moment - now) < timedelta(minutes=10):
        return []  # The time of the call itself, under any key.
    # Midnight is also how many services write a day that has no hour.
    days = dict.fromkeys(one.date() for one in ([*local, moment] if moment.time() == time(0) else local))
    hours = dict.fromkeys(time(one.hour, one.minute) for one in local)
    return [
        Value("day", tuple(days), text),
        *([Value("hour", tuple(hours), text)] if local[0].time() != time(0) else []),
    ]


def _number(leaf: Leaf, role: str, text: str) -> list[Value]:
    if role == "money":
        amount = cents(text) if isinstance(leaf.value, str) else round(leaf.value * 100)
        # Payment services count in cents, and seldom say so.
        return [Value("amount", (amount, int(text)) if text.isdigit() and len(text) > 2 else (amount,), text)]
    if role == "id" or not text.isdigit() or len(text) > 3:
        return []
    # `{"item": "água", "qtd": 4}` counts water, and `{"pessoas": 4}` people.
    names = [name for name in leaf.record.values() if isinstance(name, str)][:3] if role == "count" else []
    nouns = [word for name in (leaf.key, *names) for word in name_words(name)[:4] if len(word) > 2]
    return [Value("quantity", tuple((int(text), unit(noun)) for noun in nouns), text)] if nouns else []
