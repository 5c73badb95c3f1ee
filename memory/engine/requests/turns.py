"""The bodies of load and save, checked and typed."""

import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from memory.engine.errors import Refusal
from memory.engine.payloads.exchange import EXCHANGE_FIELDS, read_exchange
from memory.engine.payloads.messages import read_text
from memory.engine.profile import given_profile
from memory.engine.records import Exchange
from memory.engine.requests.names import NAME_FIELDS, ThreadName, read_flag, read_id, read_plain_id, read_thread_name
from memory.engine.values import Json, JsonObject, as_text, clip, embedded_json, read_time, whole_number

MAX_LABELS = 50
MAX_LABEL_CHARS = 100
_LONGEST_TURN_MS = 30 * 24 * 3600 * 1000
_SHARED_FIELDS = NAME_FIELDS | {"messageId", "runUrl", "input", "chatInput", "query", "settings"}
LOAD_FIELDS = _SHARED_FIELDS | {"collections"}
SAVE_FIELDS = (
    _SHARED_FIELDS
    | EXCHANGE_FIELDS
    | {"id", "at", "tags", "metadata", "profile", "usage", "durationMs", "recordedPrompt", "summarizer"}
)


@dataclass(frozen=True, slots=True)
class Address:
    """Which thread a request is for, who is speaking, and which n8n run it comes from."""

    thread: ThreadName
    contact_id: str
    group: bool
    run_id: str
    node_id: str
    workflow_id: str
    message_id: str
    run_url: str


@dataclass(frozen=True, slots=True)
class LoadRequest:
    address: Address
    input: str
    settings: JsonObject
    collections: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class SaveRequest:
    address: Address
    id: uuid.UUID | None
    exchange: Exchange
    at: datetime | None
    duration_ms: int | None
    tags: tuple[str, ...]
    profile: JsonObject
    usage: JsonObject
    extras: JsonObject
    caller_summarizes: bool
    warnings: tuple[str, ...]


def read_load(body: JsonObject) -> LoadRequest:
    return LoadRequest(
        address=read_address(body),
        input=next((text for name in ("input", "chatInput", "query") if (text := read_text(body.get(name)))), ""),
        settings=read_object(body.get("settings"), "settings"),
        collections=read_labels(body.get("collections"), "collections"),
    )


def read_save(body: JsonObject, *, max_calls: int, warnings: Sequence[str] = ()) -> SaveRequest:
    """`warnings` are those from reading the body, which are kept with the turn."""
    address = read_address(body)
    exchange = read_exchange(body, max_calls=max_calls)
    execution_id = read_uuid(body.get("id"))
    warnings = [*warnings, *exchange.warnings]
    if body.get("id") and execution_id is None:
        warnings.append("id is not one that load returned, so it was ignored.")
    summarizer = body.get("summarizer") or "server"
    if summarizer not in ("server", "caller"):
        raise Refusal('summarizer must be "server" or "caller".', field="summarizer")
    given = {"metadata": _unwrapped(body.get("metadata")), "recordedPrompt": body.get("recordedPrompt")}
    return SaveRequest(
        address=address,
        id=execution_id,
        exchange=exchange,
        at=read_moment(body.get("at"), "at"),
        duration_ms=_read_duration(body.get("durationMs")),
        tags=read_labels(body.get("tags"), "tags"),
        profile=given_profile(read_object(body.get("profile"), "profile")),
        usage=read_object(body.get("usage"), "usage"),
        extras={**exchange.audit_only, **{name: value for name, value in given.items() if value}},
        caller_summarizes=summarizer == "caller",
        warnings=tuple(warnings),
    )


def read_address(body: JsonObject) -> Address:
    run_url = body.get("runUrl")
    return Address(
        thread=read_thread_name(body),
        contact_id=read_id(body, "contactId"),
        group=read_flag(body.get("group"), "group"),
        run_id=read_id(body, "runId"),
        node_id=read_plain_id(body, "nodeId"),
        workflow_id=read_plain_id(body, "workflowId"),
        message_id=read_id(body, "messageId"),
        run_url=run_url if isinstance(run_url, str) and re.fullmatch(r"https?://\S{1,500}", run_url) else "",
    )


def read_object(value: Json, field: str) -> JsonObject:
    value = _unwrapped(value)
    if value is None or value == "" or value == []:
        return {}
    if not isinstance(value, dict):
        raise Refusal(
            f'{field} must be an object, not "{clip(as_text(value), 40)}". In n8n, leave no text or space around '
            "the expression.",
            field=field,
        )
    return value


def read_labels(value: Json, field: str) -> tuple[str, ...]:
    """A list of short names, also given as one text with commas."""
    value = _unwrapped(value)
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list) for item in items):
        raise Refusal(f"{field} must be a list of short texts.", field=field)
    labels = tuple(dict.fromkeys(text for item in items if item is not None and (text := as_text(item).strip())))
    if len(labels) > MAX_LABELS or any(len(label) > MAX_LABEL_CHARS for label in labels):
        raise Refusal(f"{field} takes up to {MAX_LABELS} texts of {MAX_LABEL_CHARS} characters each.", field=field)
    return labels


def read_limit(value: Json, default: int, most: int) -> int:
    if value is None or value == "":
        return default
    if not (limit := whole_number(as_text(value).strip().removesuffix(".0"))):
        raise Refusal(f"limit must be a whole number from 1 to {most}.", field="limit")
    return min(limit, most)


def read_moment(value: Json, field: str) -> datetime | None:
    if value is None or value == "":
        return None
    moment = read_time(value)
    if moment is None:
        raise Refusal(f"{field} must be a time such as 2027-01-12T14:00:00-03:00, or Unix seconds.", field=field)
    return moment


def read_uuid(value: Json) -> uuid.UUID | None:
    try:
        return uuid.UUID(value.strip()) if isinstance(value, str) else None
    except ValueError:
        return None


def _read_duration(value: Json) -> int | None:
    if value is None or value == "":
        return None
    if not re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", as_text(value)):
        raise Refusal("durationMs must be a number of milliseconds.", field="durationMs")
    return min(round(float(value)), _LONGEST_TURN_MS)


def _unwrapped(value: Json) -> Json:
    return embedded_json(value) if isinstance(value, str) else value
