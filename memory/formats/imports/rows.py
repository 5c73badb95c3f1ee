"""One stored message, from a table's row or a list's item."""

import re
from dataclasses import dataclass

from memory.engine.payloads.content import message_fields
from memory.engine.payloads.messages import read_text
from memory.engine.values import Json, JsonObject, clean_text, gettext_noop
from memory.formats.imports.columns import ROLE_NAMES, known_fields, opened, plain

_ROLES = {name: role for role, names in ROLE_NAMES.items() for name in names.split()}
# WhatsApp gateways say only which side wrote a message.
_FROM_ME = {
    **dict.fromkeys(("true", "t", "1", "yes", "sim", "verdadeiro"), "assistant"),
    **dict.fromkeys(("false", "f", "0", "no", "nao", "falso"), "user"),
}
# The rest of a message, such as the provider's response headers, is not stored.
_STORED_FIELDS = (
    *("content", "name", "tool_calls", "tool_call_id", "function_call", "additional_kwargs", "status", "is_error"),
    *("call_id", "arguments", "output", "summary", "reasoning_content"),
)
# n8n adds the memory node's name to a Chat Trigger's session id. A workflow sends Tembory the id alone.
NODE_SUFFIX = re.compile(r"(?<=.)__(?:(?:Postgres|Redis|MongoDB)_Chat|Simple)_Memory\d*$")
# What spreadsheets and data tools write for a missing value. As an id, it would put many customers in one thread.
_NO_VALUE = re.compile(r"nan|inf|n/[ad]|none|null|-|#[a-z/0]+[!?]|#n/[ad]", re.IGNORECASE)
# A phone number that a spreadsheet showed as a quantity.
_IN_THOUSANDS = re.compile(r"[0-9]{1,3}(?:[.,\s][0-9]{3}){3,5}")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)

# Stands for a message that was skipped, so that the turns around it do not run together.
GAP = "gap"

_BROKEN_MESSAGE = gettext_noop("The message column does not hold whole JSON, and there is no role column.")
_BAD_ROLE = gettext_noop("The role is missing or unknown. Use user, assistant, attendant, tool or system.")
NOT_A_RECORD = gettext_noop("This is not a message, a list of messages or an n8n execution.")
_EMPTY = gettext_noop("The message is empty.")
_ODD_SESSION = gettext_noop("The session id is an object or a list. It must be text or a number.")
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
    # The agent's words, in a table that has a column for each side.
    reply: str = ""
    # The name in the row, which is the customer's only where the customer speaks.
    person: str = ""

    @property
    def said(self) -> list[Json]:
        return [self.message, self.reply] if self.reply else [self.message]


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
    asked, reply = _words(fields.get("asked")), _words(fields.get("reply"))
    if "reply" in fields and not ("content" in fields and _role(fields)):
        is_nested = False
        message = {"role": "assistant" if reply and not asked else "user", "content": asked or reply}
        fault = _fault(message)
    else:
        message, asked = _message(stored if is_nested else value, metadata), ""
        has_role = bool(fields.keys() & {"role", "from_me"})
        fault = _BROKEN_MESSAGE if not has_role and isinstance(stored, str) else _fault(message)
    return Row(
        session=read_session(fields.get("session")),
        contact=read_id(fields.get("contact")),
        number=int(number) if number.isdecimal() and len(number) < 19 else None,
        time=None if isinstance(time, dict) else time,
        message={"role": GAP} if fault else message,
        fault=fault,
        metadata=metadata,
        is_stored_by_langchain=is_nested or isinstance(value.get("data"), dict),
        reply=reply if asked else "",
        person=read_id(fields.get("person"), is_key=False),
    )


def read_session(value: Json) -> str:
    if value and isinstance(value, dict | list):
        raise BadRow(_ODD_SESSION)
    return NODE_SUFFIX.sub("", read_id(value))


def read_id(value: Json, *, is_key: bool = True) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return ""
    text = clean_text(str(value)).strip()
    if is_key and _ROUNDED.fullmatch(text):
        raise BadRow(_ROUNDED_ID)
    if _NO_VALUE.fullmatch(text):
        return ""
    groups = re.split(r"[.,\s]", text) if _IN_THOUSANDS.fullmatch(text) else []
    if len(groups) > 4 or any(int(group) > 255 for group in groups):  # Otherwise it may be an IP address.
        return "".join(groups)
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


def _words(value: Json) -> str:
    return read_text(value) if value is not None else ""


def _fault(message: JsonObject) -> str:
    if message["role"] is None:
        return _BAD_ROLE
    return _EMPTY if message["role"] in ("user", "attendant") and not str(message.get("content", "")).strip() else ""


def _role(fields: JsonObject) -> str | None:
    role = fields.get("role")
    named = _ROLES.get(plain(role)) if isinstance(role, str) else None
    return named or (_FROM_ME.get(plain(str(fields["from_me"]))) if "from_me" in fields else None)
