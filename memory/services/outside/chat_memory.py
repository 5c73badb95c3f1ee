"""Writing new turns to n8n's own chat memory, so that a workflow can go back to it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

from memory.engine.values import Json, JsonObject, as_text
from memory.models.connections import Connection
from memory.models.executions import Execution
from memory.models.jobs import Job
from memory.models.threads import Thread
from memory.providers.chat_memory import ChatMemory, guarded_url, opened
from memory.services.jobs.queue import handler
from memory.services.outside.retrying import finish_forgetting, retrying
from memory.services.projects.connections import Kind, secret_of
from memory.services.projects.outgoing import may_reach_private

WRITE_JOB, FORGET_JOB = "chat_memory_write", "chat_memory_forget"
_MESSAGES_LOOKED_AT = 200
_MOST_TURNS = 200


def open_memory(connection: Connection, password: str | None = None) -> AbstractContextManager[ChatMemory]:
    secret = secret_of(connection) if password is None else password
    return opened(
        connection.url,
        secret,
        connection.settings["where"],
        allow_private=may_reach_private(guarded_url(connection.url)),
    )


def session_of(thread: Thread) -> str:
    return f"{thread.namespace}:{thread.external_id}" if thread.namespace else thread.external_id


def written_turn(message: Json) -> int:
    """The turn that one of our own messages came from, or 0. It keeps them from being read back or written twice."""
    about = message.get("response_metadata") if isinstance(message, dict) else None
    turn = about.get("temboryTurn") if isinstance(about, dict) else 0
    return turn if isinstance(turn, int) else 0


@handler(WRITE_JOB)
def write_back(job: Job) -> None:
    connection = Connection.objects.filter(project=job.project_id, kind=Kind.CHAT_MEMORY).first()
    if not (connection and job.thread and (since := connection.settings.get("writesSince"))):
        return
    session = session_of(job.thread) + connection.position.get("suffix", "")
    live = job.thread.executions.filter(saved_at__gte=since).exclude(message_id__startswith="import-")
    with retrying(job, Kind.CHAT_MEMORY), open_memory(connection) as memory:
        last = max(map(written_turn, memory.latest(session, _MESSAGES_LOOKED_AT)), default=0)
        turns = live.filter(turn__gt=last).order_by("turn").prefetch_related("tool_events")[:_MOST_TURNS]
        if messages := [message for turn in turns for message in _messages(turn)]:
            memory.append(session, messages)


@handler(FORGET_JOB)
def forget_sessions(job: Job) -> None:
    if connection := Connection.objects.filter(project=job.project_id, kind=Kind.CHAT_MEMORY).first():
        with retrying(job, Kind.CHAT_MEMORY, for_ever=True), open_memory(connection) as memory:
            for session in job.payload["sessions"]:
                for name in {session, session + connection.position.get("suffix", "")}:
                    memory.delete(name)
    finish_forgetting(job, connection)


def _messages(turn: Execution) -> Iterator[JsonObject]:
    def message(kind: str, content: Json, **more: Json) -> JsonObject:
        calls: JsonObject = {"tool_calls": [], "invalid_tool_calls": []} if kind == "ai" else {}
        return {
            "type": kind,
            "content": content,
            "additional_kwargs": {},
            "response_metadata": {"temboryTurn": turn.turn},
            **calls,
            **more,
        }

    yield from (message("human", said.text) for said in turn.messages if said.role == "user")
    for event in (event for event in turn.tool_events.all() if event.parent is None):
        call_id, given = f"call_{turn.turn}_{event.position}", event.input
        arguments = given if isinstance(given, dict) else {"input": given}
        yield message(
            "ai", [], tool_calls=[{"id": call_id, "name": event.name, "args": arguments, "type": "tool_call"}]
        )
        yield message("tool", as_text(event.output or event.error), tool_call_id=call_id, name=event.name)
    for said in (said for said in turn.messages if said.role != "user"):
        yield message("ai", f"[attendant] {said.text}" if said.role == "attendant" else said.text)
