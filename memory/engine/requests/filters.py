"""The filters of every list and export, checked and typed."""

import re
from dataclasses import dataclass
from datetime import datetime

from memory.engine.errors import Refusal
from memory.engine.requests.names import ThreadName, read_plain_id, read_thread_name
from memory.engine.requests.turns import read_moment
from memory.engine.values import Json, JsonObject, as_text

MAX_FILTER_CHARS = 500
FILTER_FIELDS = (
    *("threadId", "contactId", "tag", "finding", "tool", "q", "since", "until"),
    *("toolStatus", "saveStatus", "rating", "intent", "runId", "scope", "namespace", "workflowId", "nodeId"),
    "findingStatus",
)
# A + in a query string arrives as a space.
_OFFSET_WITHOUT_PLUS = re.compile(r"(:\d\d(?:\.\d{1,9})?) (\d\d:?\d\d)$")


@dataclass(frozen=True, slots=True)
class Filters:
    thread_id: str = ""
    # Set when a scope or a namespace picks out one of the threads that bear `thread_id`.
    thread: ThreadName | None = None
    namespace: str = ""
    contact_id: str = ""
    run_id: str = ""
    workflow_id: str = ""
    tag: str = ""
    # A code, or "any".
    finding: str = ""
    finding_statuses: tuple[str, ...] = ()
    tool: str = ""
    tool_status: str = ""
    save_status: str = ""
    intent: str = ""
    rating: int | None = None
    q: str = ""
    since: datetime | None = None
    until: datetime | None = None


def read_filters(given: JsonObject) -> Filters:
    thread_id, namespace = read_plain_id(given, "threadId"), read_plain_id(given, "namespace")
    names_one = bool(given.get("scope") or (thread_id and namespace))
    rating = _text(given, "rating")
    if rating not in ("", "1", "-1"):
        raise Refusal("rating must be 1 or -1.", field="rating")
    return Filters(
        thread_id=thread_id,
        thread=read_thread_name(given) if names_one else None,
        namespace=namespace,
        contact_id=read_plain_id(given, "contactId"),
        run_id=read_plain_id(given, "runId"),
        workflow_id=read_plain_id(given, "workflowId"),
        tag=_text(given, "tag"),
        finding=_text(given, "finding"),
        finding_statuses=tuple(_text(given, "findingStatus").replace(",", " ").split()),
        tool=_text(given, "tool"),
        tool_status=_text(given, "toolStatus"),
        save_status=_text(given, "saveStatus"),
        intent=_text(given, "intent"),
        rating=int(rating) if rating else None,
        q=_text(given, "q"),
        since=_moment(given.get("since"), "since"),
        until=_moment(given.get("until"), "until"),
    )


def _text(given: JsonObject, field: str) -> str:
    text = as_text(given.get(field) or "").strip()
    if len(text) > MAX_FILTER_CHARS:
        raise Refusal(f"{field} is longer than {MAX_FILTER_CHARS} characters. Shorten it.", field=field)
    return text


def _moment(value: Json, field: str) -> datetime | None:
    return read_moment(_OFFSET_WITHOUT_PLUS.sub(r"\1+\2", value) if isinstance(value, str) else value, field)
