"""The filters of every list and export."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import Annotated, get_args

from memory.engine.errors import Refusal
from memory.engine.intent import Intent
from memory.engine.requests.declaring import Field, Fields, declaration, read_request
from memory.engine.requests.names import NAMES, ThreadName, id_field, read_plain_id, read_thread_name
from memory.engine.requests.readers import choice_field, read_moment
from memory.engine.snapshot import Status
from memory.engine.values import Json, JsonObject, as_text, gettext_noop

MAX_FILTER_CHARS = 500
ANY = "any"
_WITHOUT_ZONE = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.,]+)?")
# A + in a query string arrives as a space.
_OFFSET_WITHOUT_PLUS = re.compile(r"(:\d\d(?:\.\d{1,9})?) (\d\d:?\d\d)$")


def _text(value: Json, field: str) -> str:
    text = as_text(value or "").strip()
    if len(text) > MAX_FILTER_CHARS:
        raise Refusal(f"{field} is longer than {MAX_FILTER_CHARS} characters. Shorten it.", field=field)
    return text


def _words(value: Json, field: str) -> tuple[str, ...]:
    return tuple(_text(value, field).replace(",", " ").split())


def _rating(value: Json, field: str) -> str:
    if (rating := _text(value, field)) not in ("", "1", "-1", ANY):
        raise Refusal(gettext_noop("rating must be 1, -1 or any."), field=field)
    return rating


def _moment(value: Json, field: str) -> datetime | None:
    """A time that names no zone stays without one, until `in_zone` gives it the project's."""
    text = _OFFSET_WITHOUT_PLUS.sub(r"\1+\2", _text(value, field))
    moment = read_moment(text, field)
    return moment.replace(tzinfo=None) if moment and _WITHOUT_ZONE.fullmatch(text) else moment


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
    q: Annotated[_Text, "A name, phone, id, code or words, however they are punctuated, cased or accented."] = ""
    since: Annotated[_Moment, "From this time on: ISO 8601, in the project's time zone unless it names one."] = None
    until: Annotated[_Moment, "Before this time."] = None
    tool_status: Annotated[str, Field(_text, enum=[*get_args(Status), ANY])] = ""
    save_status: Annotated[_Text, "An execution's `status`."] = ""
    rating: Annotated[str, Field(_rating, enum=["1", "-1", ANY])] = ""
    intent: Annotated[str, Field(_text, enum=list(get_args(Intent)))] = ""
    state: Annotated[
        str, choice_field("waiting", "attendant"), "Threads whose customer waits, or that an attendant has."
    ] = ""
    agent_version: Annotated[_Text, "An execution's `agentVersion`."] = ""
    gate: Annotated[
        str, choice_field("withheld", "handoff"), "Turns whose reply was stopped, or that went to an attendant."
    ] = ""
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

    def in_zone(self, zone: tzinfo) -> "Filters":
        since, until = (moment and moment.replace(tzinfo=moment.tzinfo or zone) for moment in (self.since, self.until))
        if since and until and since >= until:
            raise Refusal(gettext_noop("The period ends before it starts. Swap its two dates."), field="until")
        return replace(self, since=since, until=until)


FILTER_FIELDS = tuple(declaration(Filters).shape)


def read_filters(given: JsonObject) -> Filters:
    return read_request(Filters, given)
