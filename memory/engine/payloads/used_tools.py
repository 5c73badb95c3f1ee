"""The `[Used tools: Tool: x, Input: …, Result: …]` prefix that n8n puts before a reply for simple memories."""

import re

from memory.engine.payloads.calls import check_count
from memory.engine.payloads.fields import read_label, unpack
from memory.engine.records import ToolCall
from memory.engine.values import Cleaner

_OPENING = "[Used tools:"
_MARK = re.compile(r'[\[\]{}"]|; (?=Tool: )')
_STRING_END = re.compile(r'(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def split_used_tools(reply: str, cleaner: Cleaner, *, max_calls: int) -> tuple[str, list[ToolCall]]:
    """The reply's own words, and the calls named before them.

    Models learn to imitate the prefix, so it proves nothing: each call's status is `unknown`.
    """
    if not reply.startswith(_OPENING):
        return reply, []
    entries, end = _entries(reply)
    check_count(len(entries), max_calls, "output")
    calls = [call for entry in entries if (call := _read_entry(entry, cleaner))]
    return (reply[end:].strip(), calls) if calls else (reply, [])


def _entries(reply: str) -> tuple[list[str], int]:
    """Each call's text, and where the prefix ends. Brackets inside the JSON's strings do not count."""
    entries: list[str] = []
    start = at = len(_OPENING)
    depth = 0
    while mark := _MARK.search(reply, at):
        at, sign = mark.end(), mark[0]
        if sign in "[{":
            depth += 1
        elif depth and sign in "]}":
            depth -= 1
        elif depth and sign == '"' and (string := _STRING_END.match(reply, at)):
            at = string.end()
        elif not depth and sign in ("]", "; "):
            entries.append(reply[start : mark.start()])
            start = at
            if sign == "]":
                return entries, at
    # A result that was cut short leaves its brackets open.
    end = reply.rfind("] ", start)
    return ([*entries, reply[start:end]], end + 1) if end > 0 else ([], 0)


def _read_entry(entry: str, cleaner: Cleaner) -> ToolCall | None:
    head, _, result = entry.strip().partition(", Result:")
    label, _, arguments = head.partition(", Input:")
    name = read_label(label.removeprefix("Tool:"))
    if not name or not label.startswith("Tool:"):
        return None
    return ToolCall(name, unpack(arguments.strip(), cleaner), result.strip(), status="unknown", status_basis="model")
