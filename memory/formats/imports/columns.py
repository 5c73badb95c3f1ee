"""What people call the fields of a message table, and what a record is."""

import re
from functools import lru_cache
from typing import Literal

from memory.engine.values import Json, JsonObject, embedded_json, fold

# Each field with its other names, the likeliest first.
_NAMES = {
    "session": "sessionid threadid conversationid chatid session sessionkey thread sessao idsessao conversa remotejid",
    "contact": "userid contactid customerid idusuario idcliente phone telefone",
    "role": "role papel rol speaker sender author remetente autor type tipo from",
    "content": "content conteudo contenido text texto message mensagem mensaje body parts",
    "time": "timestamp createdat created datetime sentat createtime date time datahora criadoem fecha data",
    "clock": "time hora",
    "metadata": "metadata metadados meta",
    "id": "id",
    "message": "message",
    "messages": "messages chathistory history conversation mensagens",
    "name": "toolname name tool",
    "tool_call_id": "toolcallid callid",
    "tool_calls": "toolcalls",
}
_NULLS = ("", "NULL", "\\N")
# What a message may have in the place of content.
_WORDLESS = frozenset({"data", "kwargs", "tool_calls", "function_call", "arguments", "output", "summary"})
_TEXT_FIELDS = ("content", "message")


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """`Session ID`, `session_id` and `sessionId` are one name."""
    return re.sub(r"[\W_]+", "", fold(name[:100]))


@lru_cache(maxsize=256)
def columns(names: tuple[str, ...]) -> dict[str, str]:
    """For each field that we know, the name that holds it."""
    given = {plain(name): name for name in reversed(names)}
    found = {}
    for field, spellings in _NAMES.items():
        if name := next((given[spelling] for spelling in spellings.split() if spelling in given), None):
            found[field] = name
    if found.get("clock") == found.get("time"):
        found.pop("clock", None)
    return found


def known_fields(record: JsonObject) -> JsonObject:
    fields = {field: record[name] for field, name in columns(tuple(record)).items()}
    return {
        field: None if field not in _TEXT_FIELDS and isinstance(value, str) and value.strip() in _NULLS else value
        for field, value in fields.items()
    }


def opened(value: Json) -> Json:
    """A value out of the string, or the n8n item, that it was wrapped in."""
    if isinstance(value, str):
        value = embedded_json(value)
    if isinstance(value, dict) and "json" in value and value.keys() <= {"json", "pairedItem", "binary"}:
        return value["json"]
    return value


def kind_of(value: Json) -> Literal["execution", "conversation", "row", "message"] | None:
    """A row is a message that names its own session or user."""
    if isinstance(value, list):
        return "conversation" if any(isinstance(item, dict | str) for item in value[:1]) else None
    if not isinstance(value, dict):
        return None
    data = value.get("data")
    if "workflowData" in value or "resultData" in value or (isinstance(data, dict) and "resultData" in data):
        return "execution"
    if "workflowId" in value and "mode" in value and "id" in value:
        return "execution"
    found = columns(tuple(value))
    if "messages" in found and isinstance(opened(value[found["messages"]]), list):
        return "conversation"
    if "session" in found or "contact" in found:
        return "row" if "role" in found or "message" in found else None
    if "message" in found or ("role" in found and ("content" in found or not _WORDLESS.isdisjoint(value))):
        return "message"
    return None
