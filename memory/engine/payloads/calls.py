"""One reported tool call, from `toolCalls`, an Agent's step, or a model's request."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from memory.engine.errors import Refusal
from memory.engine.payloads.content import message_fields
from memory.engine.payloads.fields import pick, read_error, read_label, read_list, read_object, unpack
from memory.engine.records import ToolCall
from memory.engine.snapshot import Kind, Status
from memory.engine.values import Cleaner, Json, JsonObject, as_text, clip, gettext_noop, read_time

Choice = TypeVar("Choice")

_MAX_DURATION_MS = 2**31 - 1
_MAX_DESCRIPTION = 1_000
_MAX_NESTING = 10
_KINDS: dict[str, Kind] = {"read": "read", "sideeffect": "side_effect", "write": "side_effect"}
_STATUSES: dict[str, Status] = {
    "success": "success",
    "ok": "success",
    "succeeded": "success",
    "completed": "success",
    "error": "error",
    "failed": "error",
    "failure": "error",
    "rejected": "error",
    "crashed": "error",
    "pending": "pending",
    "preview": "pending",
    "waiting": "pending",
    "unknown": "unknown",
    "running": "unknown",
    "canceled": "unknown",
}


def read_call(item: Json, field: str, cleaner: Cleaner, depth: int = 0) -> ToolCall:
    """An item of any list of calls. Users mix up the lists, so the item's own shape decides how it is read."""
    if isinstance(item, list) and len(item) == 2 and isinstance(item[0], dict):
        item = {"action": item[0], "observation": item[1]}  # LangChain for Python writes a step as a pair.
    report = read_object(item, field)
    action = unpack(report.get("action"), cleaner)
    if isinstance(action, dict):
        call = _read_action(action, f"{field}.action", cleaner)
    else:
        call = read_request(report, field, cleaner)
    nested = read_list(report.get("calls"), f"{field}.calls", cleaner) or ()
    if nested and depth == _MAX_NESTING:
        raise Refusal(f"Calls may be nested at most {_MAX_NESTING} deep.", field=f"{field}.calls")
    stated_ok = pick(report, "ok", "success")
    status = _choice(report.get("status"), _STATUSES, f"{field}.status")
    if status is None and (stated_ok in (False, "false") or pick(report, "isError") in (True, "true")):
        status = "error"
    return replace(
        call,
        output=pick(report, "output", "observation", "result", "response", "toolOutput"),
        kind=_choice(report.get("kind"), _KINDS, f"{field}.kind"),
        status=status,
        error=read_error(report.get("error")),
        started_at=read_time(pick(report, "startedAt", "startTime", "at", "timestamp")),
        duration_ms=_duration(pick(report, "durationMs", "executionTime")),
        from_run_data=report.get("source") in ("runData", "run_data"),
        node_type=read_label(pick(report, "nodeType")),
        operation=read_label(pick(report, "operation")),
        description=clip(as_text(pick(report, "description") or "").strip(), _MAX_DESCRIPTION),
        calls=tuple(read_call(inner, f"{field}.calls[{at}]", cleaner, depth + 1) for at, inner in enumerate(nested)),
    )


def flatten(calls: Sequence[ToolCall], into: list[ToolCall], parent: int | None = None) -> list[ToolCall]:
    """Each call, followed by the calls that it made."""
    for call in calls:
        into.append(replace(call, calls=(), parent=parent) if call.calls or parent is not None else call)
        flatten(call.calls, into, len(into) - 1)
    return into


def read_request(request: JsonObject, field: str, cleaner: Cleaner) -> ToolCall:
    """The name, input and id of a call, as OpenAI, LangChain, Anthropic or a caller writes them."""
    function = request.get("function")
    fields = {**request, **function} if isinstance(function, dict) else request
    name = read_label(pick(fields, "name", "tool", "toolName"))
    if not name:
        raise Refusal(f'{field} has no tool name. Give each call a "name".', field=f"{field}.name")
    call_id = read_label(pick(fields, "callId", "call_id", "toolCallId", "id"))
    arguments = unpack(pick(fields, "input", "toolInput", "args", "arguments", "parameters"), cleaner)
    if call_id and isinstance(arguments, dict) and arguments.get("id") == call_id and "args" in fields:
        return _without_call_id(name, arguments, call_id)
    return ToolCall(name, arguments, call_id=call_id)


def _without_call_id(name: str, arguments: JsonObject, call_id: str) -> ToolCall:
    """Agent 3 adds its call id after the arguments. Anywhere else, it took the place of a real `id`."""
    rest = {key: value for key, value in arguments.items() if key != "id"}
    overwritten = not rest or next(reversed(arguments)) != "id"
    return ToolCall(name, rest, call_id=call_id, input_stripped=overwritten)


def _read_action(action: JsonObject, field: str, cleaner: Cleaner) -> ToolCall:
    """Agent 3 strips `id` and `type` from `toolInput`. The step's message log still has `type`."""
    call = read_request(action, field, cleaner)
    request = _logged_request(action, call.call_id)
    if request and isinstance(call.input, dict):
        logged = read_request({**request, "name": call.name}, field, cleaner)
        if isinstance(logged.input, dict):
            return replace(call, input={**logged.input, **call.input}, input_stripped=logged.input_stripped)
    return replace(call, input_stripped=call.input == {})


def _logged_request(action: JsonObject, call_id: str) -> JsonObject | None:
    log = pick(action, "messageLog")
    for message in log if isinstance(log, list) else ():
        requests = message_fields(message).get("tool_calls") if isinstance(message, dict) else None
        for request in requests if isinstance(requests, list) else ():
            if isinstance(request, dict) and request.get("id") == call_id:
                return request
    return None


def _choice(value: Json, choices: dict[str, Choice], field: str) -> Choice | None:
    if value is None or value == "":
        return None
    text = as_text(value)
    if choice := choices.get(text.strip().lower().replace("_", "").replace("-", "")):
        return choice
    allowed = ", ".join(dict.fromkeys(map(str, choices.values())))
    raise Refusal(f"{field} is {clip(text, 40)!r}. Use one of {allowed}, or leave it out.", field=field)


def _duration(value: Json) -> int | None:
    try:
        milliseconds = round(float(value))
    except (TypeError, ValueError, OverflowError):
        return None
    return milliseconds if 0 <= milliseconds <= _MAX_DURATION_MS else None


def check_count(count: int, max_calls: int, field: str) -> None:
    if count > max_calls:
        raise Refusal(
            gettext_noop(
                "A turn may have at most %(most)s tool calls, and this one has more. Send only this turn's calls."
            )
            % {"most": max_calls},
            code="too_many_tool_calls",
            field=field,
            status=413,
        )
