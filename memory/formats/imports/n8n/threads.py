"""Whose turn it was: the thread that an agent's run belongs to."""

from collections.abc import Sequence

from memory.engine.values import JsonObject, gettext_noop
from memory.formats.imports.n8n.expressions import Scope
from memory.formats.imports.n8n.run_data import Run, dig, object_at, text_at

NO_SESSION = gettext_noop("No session id was found, so the execution has a thread of its own.")

_LOGGED_FIELDS = ("threadId", "contactId", "messageId", "namespace", "scope", "group", "input")
# Where the Chat Trigger, the shipped workflows, Telegram and the WhatsApp gateways put it.
_SESSION_PATHS: tuple[tuple[str | int, ...], ...] = (
    ("threadId",),
    ("sessionId",),
    ("session_id",),
    ("message", "chat", "id"),
    ("data", "key", "remoteJid"),
    ("messages", 0, "from"),
)


def thread_fields(agent: str, scope: Scope, memory_runs: Sequence[Run]) -> JsonObject:
    """The fields of a save that name its thread, with the `id` of its load if Tembory served one."""
    return _from_memory_node(memory_runs) or {**_from_workflow(agent, scope), **_from_http_load(scope)}


def _from_memory_node(runs: Sequence[Run]) -> JsonObject:
    for run in runs:
        entry = run.received("ai_memory")
        if entry.get("action") == "load" and "runId" in entry:
            fields = {name: entry[name] for name in _LOGGED_FIELDS if name in entry}
            return {**fields, "id": text_at(run.returned("ai_memory"), 0, "id")}
    return {}


def _from_http_load(scope: Scope) -> JsonObject:
    for _, item in scope.ancestors:
        if text_at(item, "visual", "schema").startswith("tembory.") and "context" in item:
            return {"id": text_at(item, "id")}
    return {}


def _from_workflow(agent: str, scope: Scope) -> JsonObject:
    execution = scope.execution
    for memory in execution.connected_to(agent, "ai_memory"):
        parameters = object_at(execution.nodes, memory, "parameters")
        if parameters.get("sessionIdType") != "fromInput":
            keys = (scope.text(parameters.get(name)) for name in ("sessionKey", "sessionId", "threadId"))
            if session := next(filter(None, keys), ""):
                return {"threadId": session}
    for _, item in scope.ancestors:
        for holder in (item, dig(item, "body"), dig(item, "query")):
            if session := next(filter(None, (text_at(holder, *path) for path in _SESSION_PATHS)), ""):
                # Only a workflow that speaks Tembory's words means by these what Tembory does.
                names = ("contactId", "messageId", "namespace") if "threadId" in holder else ()
                return {"threadId": session, **{name: text_at(holder, name) for name in names}}
    return {}
