"""What people call the fields of a message table, and what a record is."""

import re
from functools import lru_cache
from typing import Literal

from memory.engine.values import Json, JsonObject, embedded_json, fold

ROLE_NAMES = {
    "user": "user human customer client cliente usuario utente humano lead inbound incoming recebida",
    "assistant": "assistant ai model bot agent chatbot gpt assistente asistente agente ia outbound outgoing enviada",
    "attendant": "attendant operator humanagent atendente operador",
    "tool": "tool function ferramenta",
    "system": "system developer sistema",
    "function_call": "functioncall",
    "function_call_output": "functioncalloutput",
    "reasoning": "reasoning",
}


def _said_by(role: str, alone: str) -> str:
    """Names for a column of one side's words: `pergunta` alone, `user_message`, `mensagem do cliente`."""
    speakers = ROLE_NAMES[role].split()
    words = f"{alone} message msg text content mensagem mensaje texto".split()
    pairs = [(speaker, word) for speaker in speakers for word in words]
    names = [name for who, what in pairs for name in (who + what, *(what + of + who for of in ("", "do", "da", "del")))]
    return " ".join([*names, alone])


# Each field with its other names, the likeliest first.
_NAMES = {
    "session": "sessionid threadid conversationid chatid session sessionkey thread sessao idsessao conversa remotejid "
    "iddasessao idconversa iddaconversa",
    "contact": "userid contactid customerid idusuario idcliente phone telefone phonenumber celular whatsapp",
    "person": "pushname customername contactname nomedocliente nomecliente nomedocontato nome nombre",
    "role": "role papel rol speaker sender author remetente autor direction direcao type tipo from",
    "from_me": "fromme isfromme",
    "content": "content conteudo contenido text texto message mensagem mensaje body parts",
    "asked": _said_by("user", "question pergunta pregunta input chatinput prompt query"),
    "reply": _said_by("assistant", "answer resposta respuesta output response reply completion"),
    "time": "timestamp createdat created datetime sentat createtime date time datahora dataehora criadoem fecha data",
    "clock": "time hora horario",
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
_BSON_TYPES = frozenset({"$oid", "$date", "$numberInt", "$numberLong", "$numberDouble", "$numberDecimal", "$uuid"})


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
    if "reply" in found and "content" in found and not found.keys() & {"asked", "role", "from_me"}:
        found["asked"] = found["content"]
    if not found.keys() >= {"asked", "reply"}:
        found = {field: name for field, name in found.items() if field not in ("asked", "reply")}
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


def without_bson_types(value: Json) -> Json:
    """MongoDB's Extended JSON wraps ids, numbers and dates, as in `{"$numberLong": "55"}`."""
    if isinstance(value, list):
        return [without_bson_types(item) for item in value]
    if not isinstance(value, dict):
        return value
    if len(value) == 1 and value.keys() <= _BSON_TYPES:
        return without_bson_types(*value.values())
    return {key: without_bson_types(item) for key, item in value.items()}


def opens_execution_data(value: Json) -> bool:
    """Whether this is the first item of the list that n8n keeps in `execution_data.data`, which refers to the rest."""
    return isinstance(value, dict) and isinstance(value.get("resultData"), str)


def kind_of(value: Json) -> Literal["execution", "conversation", "row", "message"] | None:
    """A row is a message that names its own session or user."""
    if isinstance(value, list):
        if value and opens_execution_data(value[0]):
            return "execution"
        return "conversation" if any(isinstance(item, dict | str) for item in value[:1]) else None
    if not isinstance(value, dict):
        return None
    data = value.get("data")
    if "workflowData" in value or "resultData" in value or (isinstance(data, dict) and "resultData" in data):
        return "execution"
    if value.keys() >= {"workflowId", "mode", "id"} or value.keys() >= {"executionId", "data"}:
        return "execution"
    found = columns(tuple(value))
    if "messages" in found and isinstance(opened(value[found["messages"]]), list):
        return "conversation"
    if "session" in found or "contact" in found:
        return "row" if found.keys() & {"role", "from_me", "message", "reply"} else None
    if found.keys() & {"message", "reply"} or (
        "role" in found and ("content" in found or not _WORDLESS.isdisjoint(value))
    ):
        return "message"
    return None
