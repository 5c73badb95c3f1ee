"""One stored message, from a table's row or a list's item."""

import re
from dataclasses import dataclass

from memory.engine.payloads.content import message_fields
from memory.engine.values import Json, JsonObject, clean_text, gettext_noop
from memory.formats.imports.columns import known_fields, opened, plain

_ROLE_NAMES = {
    "user": "user human customer client cliente usuario utente humano",
    "assistant": "assistant ai model bot agent chatbot gpt assistente asistente agente ia",
    "attendant": "attendant operator humanagent atendente operador",
    "tool": "tool function ferramenta",
    "system": "system developer sistema",
    "function_call": "functioncall",
    "function_call_output": "functioncalloutput",
    "reasoning": "reasoning",
}
_ROLES = {name: role for role, names in _ROLE_NAMES.items() for name in names.split()}
# The rest of a message, such as the provider's response headers, is not stored.
_STORED_FIELDS = (
    *("content", "name", "tool_calls", "tool_call_id", "function_call", "additional_kwargs", "status", "is_error"),
    *("call_id", "arguments", "output", "summary", "reasoning_content"),
)
# n8n adds the memory node's name to a Chat Trigger's session id. A workflow sends Tembory the id alone.
_NODE_SUFFIX = re.compile(r"(?<=.)__(?:(?:Postgres|Redis|MongoDB)_Chat|Simple)_Memory\d*$")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)

# Stands for a message that was skipped, so that the turns around it do not run together.
GAP = "gap"

_BROKEN_MESSAGE = gettext_noop("The message column does not hold whole JSON, and there is no role column.")
_BAD_ROLE = gettext_noop("The role is missing or unknown. Use user, assistant, attendant, tool or system.")
NOT_A_RECORD = gettext_noop("This is not a message, a list of messages or an n8n execution.")
_EMPTY = gettext_noop("The message is empty.")
_ROUNDED_ID = gettext_noop(
    "A spreadsheet rounded the id to a form like 5.5E+12, which many customers share. Export the column as text."
)


class BadRow(Exception):
    """A row that cannot even be placed in a session. Its one argument is the reason, for the report."""


@dataclass(frozen=True, slots=True)
class Row:
    session: str
    contact: str
    number: int | None
    time: Json
    message: JsonObject
    metadata: JsonObject
    is_stored_by_langchain: bool
    # Why the message is unusable. It then has the role GAP.
    fault: str


def read_row(value: Json) -> Row:
    if not isinstance(value, dict):
        raise BadRow(NOT_A_RECORD)
    fields = known_fields(value)
    stored = opened(fields.get("message"))
    # Postgres Chat Memory keeps the whole message in one column.
    is_nested = isinstance(stored, dict) and _role(fields) is None
    metadata = opened(fields.get("metadata"))
    metadata = metadata if isinstance(metadata, dict) else {"value": metadata} if metadata else {}
    number = read_id(fields.get("id"), is_key=False)
    time = fields.get("time")
    if isinstance(time, str) and isinstance(fields.get("clock"), str) and ":" not in time:
        time = f"{time} {fields['clock']}"
    message = _message(stored if is_nested else value, metadata)
    fault = _BROKEN_MESSAGE if "role" not in fields and isinstance(stored, str) else _fault(message)
    return Row(
        session=read_session(fields.get("session")),
        contact=read_id(fields.get("contact")),
        number=int(number) if number.isdecimal() and len(number) < 19 else None,
        time=None if isinstance(time, dict) and "$date" not in time else time,
        message={"role": GAP} if fault else message,
        fault=fault,
        metadata=metadata,
        is_stored_by_langchain=is_nested or isinstance(value.get("data"), dict),
    )


def read_session(value: Json) -> str:
    return _NODE_SUFFIX.sub("", read_id(value))


def read_id(value: Json, *, is_key: bool = True) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return ""
    text = clean_text(str(value)).strip()
    if is_key and _ROUNDED.fullmatch(text):
        raise BadRow(_ROUNDED_ID)
    return text[:-2] if re.fullmatch(r"\d+\.0", text) else text


def _message(source: JsonObject, metadata: JsonObject) -> JsonObject:
    own = message_fields(source)
    fields = known_fields(own)
    path = source.get("id")
    if source.get("type") == "constructor" and isinstance(path, list) and path:
        fields["role"] = str(path[-1]).removesuffix("Chunk").removesuffix("Message")
    role = _role(fields)
    # A plain table has no columns for a tool call, so it keeps them in its metadata.
    extra = known_fields(metadata) if role in ("tool", "assistant") else {}
    named = {name: fields.get(name) or extra.get(name) for name in ("name", "tool_call_id", "tool_calls")}
    merged = {**own, **named, "content": fields.get("content"), "tool_calls": opened(named["tool_calls"])}
    message = {name: merged[name] for name in _STORED_FIELDS if merged.get(name) not in (None, "", [], {})}
    return {"role": role, **message}


def _fault(message: JsonObject) -> str:
    if message["role"] is None:
        return _BAD_ROLE
    return _EMPTY if message["role"] in ("user", "attendant") and not str(message.get("content", "")).strip() else ""


def _role(fields: JsonObject) -> str | None:
    role = fields.get("role")
    return _ROLES.get(plain(role)) if isinstance(role, str) else None
