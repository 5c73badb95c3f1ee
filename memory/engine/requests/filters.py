"""The filters of every list and export."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, get_args

from memory.engine.errors import Refusal
from memory.engine.intent import Intent
from memory.engine.requests.declaring import Field, Fields, declaration, read_request
from memory.engine.requests.names import NAMES, ThreadName, id_field, read_plain_id, read_thread_name
from memory.engine.requests.readers import read_moment
from memory.engine.snapshot import Status
from memory.engine.values import Json, JsonObject, as_text

MAX_FILTER_CHARS = 500
# A + in a query string arrives as a space.
_OFFSET_WITHOUT_PLUS = re.compile(r"(:\d\d(?:\.\d{1,9})?) (\d\d:?\d\d)$")


def _text(value: Json, field: str) -> str:
    text = as_text(value or "").strip()
    if len(text) > MAX_FILTER_CHARS:
        raise Refusal(f"{field} is longer than {MAX_FILTER_CHARS} characters. Shorten it.", field=field)
    return text


def _words(value: Json, field: str) -> tuple[str, ...]:
    return tuple(_text(value, field).replace(",", " ").split())


def _rating(value: Json, field: str) -> int | None:
    if (rating := _text(value, field)) not in ("", "1", "-1"):
        raise Refusal(f"{field} must be 1 or -1.", field=field)
    return int(rating) if rating else None


def _moment(value: Json, field: str) -> datetime | None:
    return read_moment(_OFFSET_WITHOUT_PLUS.sub(r"\1+\2", value) if isinstance(value, str) else value, field)


def _one_thread(given: JsonObject) -> ThreadName | None:
    names_one = given.get("scope") or (read_plain_id(given, "threadId") and read_plain_id(given, "namespace"))
    return read_thread_name(given) if names_one else None


def _id(name: str, description: str) -> Fields:
    return id_field(name, description, read_plain_id)


_Text = Annotated[str, Field(_text)]
_Moment = Annotated[datetime | None, Field(_moment, kind=str)]


@dataclass(frozen=True, slots=True)
class Filters:
    thread_id: Annotated[
        str, _id("threadId", "Every thread that bears it, unless `scope` or `namespace` picks one.")
    ] = ""
    contact_id: Annotated[str, _id("contactId", "Also covers the ids linked to it.")] = ""
    tag: _Text = ""
    finding: Annotated[_Text, "A finding's code, or `any` for any open finding."] = ""
    tool: Annotated[_Text, "A tool's name."] = ""
    q: Annotated[_Text, "A thread, contact, run id, fact value, or words in messages. Accents are ignored."] = ""
    since: Annotated[_Moment, "From this time on: ISO 8601, UTC unless it says otherwise."] = None
    until: Annotated[_Moment, "Before this time."] = None
    tool_status: Annotated[str, Field(_text, enum=list(get_args(Status)))] = ""
    save_status: Annotated[_Text, "An execution's `status`."] = ""
    rating: Annotated[int | None, Field(_rating, kind=int, enum=[1, -1])] = None
    intent: Annotated[str, Field(_text, enum=list(get_args(Intent)))] = ""
    run_id: Annotated[str, _id("runId", "n8n's execution id.")] = ""
    # Set when a scope or a namespace picks out one of the threads that bear `thread_id`.
    thread: Annotated[ThreadName | None, Fields(_one_thread, {name: NAMES[name] for name in ("scope", "nodeId")})] = (
        None
    )
    namespace: Annotated[str, _id("namespace", "Only the threads in it.")] = ""
    workflow_id: Annotated[str, _id("workflowId", "n8n's workflow id.")] = ""
    finding_statuses: Annotated[
        tuple[str, ...],
        Field(_words, name="findingStatus", kind=str),
        "Any of open, resolved, dismissed and muted, separated by commas.",
    ] = ()


FILTER_FIELDS = tuple(declaration(Filters).shape)


def read_filters(given: JsonObject) -> Filters:
    return read_request(Filters, given)
