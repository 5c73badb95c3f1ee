"""A session's messages, cut into turns that keep their identity from one import to the next."""

import hashlib
import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from memory.engine.payloads.messages import read_text
from memory.engine.values import Json, JsonObject, gettext_noop, iso
from memory.formats.imports.results import Report, Turn
from memory.formats.imports.rows import GAP
from memory.formats.imports.spool import Entry

MESSAGE_ID_PREFIX = "import-"
_PAUSE_SECONDS = 3600
_MAX_MESSAGES = 2500
_OTHER_USER = gettext_noop("Another user already has this session, and two customers never share a memory.")
_NO_WORDS = gettext_noop("The turn holds no words and no tool calls.")


def session_turns(entries: Iterable[Entry], thread: str, report: Report, *, has_calls: bool) -> Iterator[Turn]:
    """`has_calls` says that the source records tool calls, so that a turn with none made none."""
    seen: Counter[str] = Counter()
    contact, previous_id = "", None
    for group in _groups(_of_one_user(entries, report)):
        said = [entry for entry in group if entry.message["role"] != "system"]
        if not any(entry.message.keys() - {"role"} for entry in said):
            report.skipped.add(_NO_WORDS, group[0].place)
            continue
        first = said[0]
        contact = contact or next((entry.contact for entry in said if _is_asking(entry)), "")
        identity = _identity(said)
        seen[identity] += 1
        body: JsonObject = {
            "threadId": thread,
            "contactId": contact or None,
            "messageId": f"{MESSAGE_ID_PREFIX}{identity}-{seen[identity]}",
            "messages": [entry.message for entry in group],
            "profile": next(({"name": entry.person} for entry in said if entry.person and _is_asking(entry)), None),
            "toolCalls": [] if has_calls else None,
            "at": None if first.at is None else iso(datetime.fromtimestamp(first.at, UTC)),
            "metadata": {key: value for entry in group for key, value in entry.metadata.items()} or None,
            "previousId": previous_id if first.at is None else None,
        }
        previous_id = body["messageId"]
        yield Turn(first.place, {name: value for name, value in body.items() if value is not None})


def digest(value: Json) -> str:
    text = unicodedata.normalize("NFC", json.dumps(value, sort_keys=True, ensure_ascii=False))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]


def makes_calls(message: JsonObject) -> bool:
    is_call = message["role"] in ("tool", "function_call") or bool(message.keys() & {"tool_calls", "function_call"})
    return is_call or _has_block(message, "tool_use") or _has_block(message, "tool-call")


def _identity(said: list[Entry]) -> str:
    """With a time or a row id, the opening message names the turn, so a later export can add its reply."""
    first = said[0]
    if first.at_as_written is not None:
        return digest([first.at_as_written, read_text(first.message.get("content"))])
    if first.number is not None:
        return digest([first.number, read_text(first.message.get("content"))])
    return digest([entry.message for entry in said])


def _of_one_user(entries: Iterable[Entry], report: Report) -> Iterator[Entry]:
    owner = ""
    others = set()
    for entry in entries:
        if entry.contact and _is_asking(entry):
            owner = owner or entry.contact
            if entry.contact != owner:
                others.add(entry.contact)
        if entry.contact in others and entry.message["role"] != GAP:
            report.skipped.add(_OTHER_USER, entry.place)
        else:
            yield entry


def _groups(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    group: list[Entry] = []
    last: Entry | None = None
    for entry in entries:
        role = entry.message["role"]
        if len(group) >= _MAX_MESSAGES or (last and (role == GAP or _opens_a_turn(entry, last))):
            yield group
            group, last = [], None
        if role != GAP:
            group.append(entry)
            last = last if role == "system" else entry
    if group:
        yield group


def _opens_a_turn(entry: Entry, last: Entry) -> bool:
    """People send one thought in several messages. After a long pause, a question or a reminder stands alone."""
    is_late = entry.at is not None and last.at is not None and entry.at - last.at > _PAUSE_SECONDS
    if _is_asking(entry):
        return is_late or not _is_asking(last)
    is_reply = entry.message["role"] in ("assistant", "attendant")
    return is_late and is_reply and last.message["role"] in ("assistant", "attendant")


def _is_asking(entry: Entry) -> bool:
    """Anthropic's form gives tool results the user's role."""
    return entry.message["role"] == "user" and not _has_block(entry.message, "tool_result")


def _has_block(message: JsonObject, kind: str) -> bool:
    content = message.get("content")
    return isinstance(content, list) and any(isinstance(block, dict) and block.get("type") == kind for block in content)
