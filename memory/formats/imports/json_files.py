"""The records in JSON or JSON Lines, out of whatever lists and envelopes hold them."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from typing import TextIO

from memory.engine.values import Json, JsonObject, gettext_noop, loads
from memory.formats.imports.columns import columns, kind_of, opened, opens_execution_data
from memory.formats.imports.results import Place, Record, Report
from memory.formats.imports.scanner import Scanner
from memory.formats.text import MAX_RECORD_CHARS, Unreadable, lines_of

_SNIFFED_CHARS = 2_000_000
_BRACKETED_TITLE = re.compile(r"\[(?!null|true|false)[^\W\d]")
_BROKEN_LINE = gettext_noop("The line is not whole JSON.")
_LONG_LIST = gettext_noop("One list in the file is too long to hold. Export it as rows that each name their session.")
# Lists that are a part of one message or conversation, and never a list of records.
_PARTS = frozenset({"content", "parts", "tool_calls", "invalid_tool_calls", "tools", "functions", "tags", "id"})


def is_json(text: TextIO) -> bool:
    is_title = _BRACKETED_TITLE.match(text.read(100))
    text.seek(0)
    if is_title:
        return False
    scanner = Scanner(text.read)
    try:
        # A row of `redis-cli --json` output is a string that holds JSON; a quoted CSV header is not.
        first = scanner.peek()
        return first in ("{", "[") or (first == '"' and isinstance(opened(scanner.value()), dict | list))
    except Unreadable:
        return False
    finally:
        text.seek(0)


def json_records(text: TextIO, report: Report) -> Iterator[Record]:
    if _has_a_value_a_line(text):
        yield from _line_records(text, report)
        return
    numbers = count(1)
    for key, value in _values(Scanner(text.read)):
        yield Record(Place("item", str(next(numbers))), value, key)


def _has_a_value_a_line(text: TextIO) -> bool:
    """True of JSON Lines even when its first line is broken, and not of a list with one item a line."""
    pieces = islice(iter(lambda: text.readline(_SNIFFED_CHARS), ""), 20)
    lines = list(islice((line for line in pieces if line.strip() and not line.startswith(("//", "```"))), 2))
    text.seek(0)
    if len(lines) < 2 or not lines[0].endswith("\n"):
        return False
    return _is_whole(lines[0]) or (lines[0].startswith('{"') and lines[1].startswith("{") and _is_whole(lines[1]))


def _is_whole(line: str) -> bool:
    try:
        loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _line_records(text: TextIO, report: Report) -> Iterator[Record]:
    for number, line in enumerate(lines_of(text), 1):
        place = Place("line", str(number))
        try:
            values = list(_values(Scanner(io.StringIO(line).read)))
        except Unreadable:
            report.skipped.add(_BROKEN_LINE, place)
            continue
        if line.lstrip().startswith("[") and values and all(kind_of(value) == "message" for _, value in values):
            values = [("", [value for _, value in values])]
        yield from (Record(place, value, key) for key, value in values)


def _values(scanner: Scanner) -> Iterator[tuple[str, Json]]:
    while first := scanner.peek():
        if first == "[":
            items = scanner.items()
            for item in map(opened, items):
                if opens_execution_data(item):
                    yield "", _whole(chain([item], items))
                else:
                    yield from _envelope(item)
        elif first == "{":
            yield from _object(_members(scanner))
        else:
            yield "", opened(scanner.value())


def _members(scanner: Scanner) -> Iterator[tuple[str, Json]]:
    for key in scanner.keys():  # noqa: SIM118 (a scanner is not a dict)
        yield key, scanner.items() if scanner.peek() == "[" else scanner.value()


def _envelope(value: Json) -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict) and kind_of(value) is None:
        yield from _object((key, iter(part) if isinstance(part, list) else part) for key, part in value.items())
    else:
        yield "", value


def _object(members: Iterable[tuple[str, Json]]) -> Iterator[tuple[str, Json]]:
    """An object is one record, an envelope such as n8n's `{"data": […]}`, or lists of messages by session."""
    rest: JsonObject = {}
    is_envelope = False
    for key, value in members:
        if not isinstance(value, Iterator):
            rest[key] = value
            continue
        head = list(islice(value, 1))
        kind = kind_of(opened(head[0])) if head and key not in _PARTS else None
        is_own_list = "messages" in columns((key,))
        if head and opens_execution_data(head[0]):
            rest[key] = _whole(chain(head, value))
        elif kind in ("execution", "conversation", "row") and not (is_own_list and _names_a_thread(rest)):
            is_envelope = True
            yield from (("", opened(item)) for item in chain(head, value))
        elif kind == "message" and not is_own_list:
            is_envelope = True
            yield from _keyed(key, _whole(chain(head, value)), rest)
        else:
            rest[key] = _whole(chain(head, value))
    record = opened(rest)
    inner = rest.get("data")
    if kind_of(record) is None and isinstance(inner, dict) and kind_of(inner):
        yield "", inner
    elif not is_envelope and inner != []:
        yield "", record


def _whole(items: Iterable[Json]) -> list[Json]:
    held, size = [], 0
    for item in items:
        held.append(item)
        size += len(str(item))
        if size > MAX_RECORD_CHARS:
            raise Unreadable(_LONG_LIST)
    return held


def _keyed(key: str, messages: list[Json], rest: JsonObject) -> Iterator[tuple[str, Json]]:
    """Under a general word such as `value`, a list is named by the key beside it, if at all."""
    if key not in ("data", "value", "values", "items", "rows", "results", "input", "propertyName"):
        yield key, messages
    else:
        yield str(rest.get("key") or ""), {**rest, "messages": messages}


def _names_a_thread(fields: JsonObject) -> bool:
    return bool(columns(tuple(fields)).keys() & {"session", "id"})
