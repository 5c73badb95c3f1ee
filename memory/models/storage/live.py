"""The small lookups of load and save, written as SQL because the ORM would take longer to build them."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

import msgspec
from django.db import connection

from memory.engine.values import Json, JsonObject
from memory.models.contacts import Contact
from memory.models.executions import Execution
from memory.models.keys import ApiKey
from memory.models.projects import Project
from memory.models.storage import sql
from memory.models.storage.packing import unpack
from memory.models.threads import Thread

_PERSON = "SELECT id FROM memory_contact WHERE id=%s OR linked_to_id=%s"
_ENTRIES_PER_INSERT = 500
# A conversation is history once it has a summary or a saved turn, unless a reset came after it. The open conversation
# of the thread that is named here is the current one, and needs a summary to count.
_HISTORY = (
    "FROM memory_conversation c JOIN memory_thread t ON t.id=c.thread_id WHERE "
    "(EXISTS (SELECT 1 FROM memory_summary s WHERE s.conversation_id=c.id) OR EXISTS (SELECT 1 FROM memory_execution e "
    "WHERE e.thread_id=t.id AND e.turn BETWEEN c.first_turn AND COALESCE(c.last_turn, CASE WHEN t.id<>%s THEN "
    "t.last_turn END) AND e.saved_at IS NOT NULL)) AND NOT "
    "(t.has_corrections AND EXISTS (SELECT 1 FROM memory_correction r WHERE r.thread_id=t.id AND r.action='reset' "
    "AND r.undone_revision IS NULL AND r.after_turn>=COALESCE(c.last_turn, t.last_turn)))"
)


class ProfileRow(NamedTuple):
    key: str
    value: Json
    source: str
    thread_pk: int | None
    turn: int
    pk: int
    has_corrections: bool
    contact_pk: int | None


def key_with_project(digest: str) -> ApiKey | None:
    """Every API request starts here."""
    columns, key_columns = f"{sql.columns(ApiKey, 'k')},{sql.columns(Project, 'p')}", len(ApiKey._meta.concrete_fields)
    query = f"SELECT {columns} FROM memory_apikey k JOIN memory_project p ON p.id=k.project_id WHERE digest=%s"
    for row in sql.rows(query, [digest]):
        key = sql.from_row(ApiKey, row[:key_columns])
        key.project = sql.from_row(Project, row[key_columns:])
        return key
    return None


def thread_named(project: Project, key: str, *, lock: bool) -> Thread | None:
    for thread in sql.select(Thread, 'project_id=%s AND "key"=%s', [project.pk, key], lock=lock):
        thread.project = project
        return thread
    return None


def lock_thread_row(thread_pk: int) -> Thread | None:
    return next(iter(sql.select(Thread, "id=%s", [thread_pk], lock=True)), None)


def contact_named(project_pk: int, external_id: str) -> Contact | None:
    # The lock makes an erasure of the contact wait for this save, or this save for the erasure. Other saves pass.
    held = " FOR KEY SHARE" if connection.vendor == "postgresql" else ""
    return next(iter(sql.select(Contact, f"project_id=%s AND external_id=%s{held}", [project_pk, external_id])), None)


def execution_with_id(project_pk: int, public_id: UUID) -> Execution | None:
    params = [sql.stored(Execution, "public_id", public_id), project_pk]
    return next(iter(sql.select(Execution, "public_id=%s AND project_id=%s", params)), None)


def executions_of_message(thread: Thread, message_id: str, count: int) -> list[Execution]:
    return _newest_executions(thread, "message_id=%s", [message_id], count)


def executions_of_run(thread: Thread, run_id: str, count: int) -> list[Execution]:
    return _newest_executions(thread, "run_id=%s", [run_id], count)


def unsaved_executions(thread: Thread, count: int) -> list[Execution]:
    return _newest_executions(thread, "saved_at IS NULL", [], count)


def load_visual(execution_pk: int) -> JsonObject | None:
    found = sql.rows("SELECT visual FROM memory_load WHERE execution_id=%s", [execution_pk])
    return msgspec.json.decode(unpack(found[0][0]), type=dict) if found else None


def profile_rows(thread: Thread, contact: Contact | None, count: int) -> list[ProfileRow]:
    """Newest first. With no contact, the thread is its own."""
    if contact is None:
        whose, params = "thread_id=%s AND contact_id IS NULL", list[object]([thread.pk])
    else:
        whose, params = f"contact_id IN ({_PERSON})", [contact.person_id, contact.person_id]
        if thread.is_group:
            # What a member said in private stays out of the group.
            whose, params = f"{whose} AND thread_id=%s", [*params, thread.pk]
        elif not thread.project.share_across_namespaces:
            # What one client's agent was told stays from another's. A value with no thread is the operator's own.
            elsewhere = "SELECT 1 FROM memory_thread t WHERE t.id=f.thread_id AND t.namespace<>%s"
            whose, params = f"{whose} AND NOT EXISTS ({elsewhere})", [*params, thread.namespace]
    found = sql.rows(
        'SELECT "key", value, source, thread_id, turn, id, (SELECT has_corrections FROM memory_thread t WHERE '
        f"t.id=f.thread_id), contact_id FROM memory_profilefact f WHERE {whose} ORDER BY id DESC LIMIT %s",
        [*params, count],
    )
    return [ProfileRow(key, msgspec.json.decode(unpack(value)), *rest) for key, value, *rest in found]


def count_earlier_conversations(thread: Thread, contact: Contact | None, most: int) -> int:
    """Those of this thread that are closed and, given a contact, those of the person's other threads."""
    threads, params = _own_threads(thread, contact)
    earlier = f"SELECT 1 {_HISTORY} AND (t.id<>%s OR c.last_turn IS NOT NULL) AND t.id IN ({threads}) LIMIT %s"
    return int(sql.rows(f"SELECT count(*) FROM ({earlier}) earlier", [thread.pk, thread.pk, *params, most])[0][0])


def earlier_conversation_ids(
    thread_pks: Sequence[int], count: int, *, current_pk: int, among: Sequence[int] = ()
) -> list[int]:
    """Newest first, by the same rule as the count."""
    chosen = f"AND c.id IN ({sql.marks(among)})" if among else ""
    query = f"SELECT c.id {_HISTORY} AND t.id IN ({sql.marks(thread_pks)}) {chosen}"
    newest = "ORDER BY c.started_at DESC, c.id DESC LIMIT %s"
    params = [current_pk, *thread_pks, *among, count]
    return [pk for (pk,) in sql.rows(f"{query} {newest}", params)] if thread_pks else []


def threads_of_person(thread: Thread, contact: Contact | None) -> list[int]:
    return [pk for (pk,) in sql.rows(*_own_threads(thread, contact))]


def open_actions(thread: Thread, contact: Contact | None, *, before_turn: int, now: datetime, most: int) -> list[int]:
    """The ids of actions that may still be open, soonest first. In `thread` itself, only those before a turn."""
    threads, params = _own_threads(thread, contact)
    query = (
        f"SELECT id FROM memory_toolevent WHERE thread_id IN ({threads}) AND kind='side_effect' AND open_until>%s "
        "AND open_until>at AND (thread_id<>%s OR turn<%s) ORDER BY open_until LIMIT %s"
    )
    return [pk for (pk,) in sql.rows(query, [*params, sql.stored(Execution, "at", now), thread.pk, before_turn, most])]


def _own_threads(thread: Thread, contact: Contact | None) -> tuple[str, list[object]]:
    """The thread and, given a contact, the person's other threads in its namespace."""
    itself = "SELECT id FROM memory_thread WHERE id=%s"
    if contact is None:
        return itself, [thread.pk]
    # The thread's row may not name its contact yet, if this very load brought it.
    others = f"SELECT id FROM memory_thread WHERE NOT is_group AND namespace=%s AND contact_id IN ({_PERSON})"
    return f"{itself} UNION {others}", [thread.pk, thread.namespace, contact.person_id, contact.person_id]


def turns_by_word(thread_pk: int, words: Sequence[str]) -> dict[str, list[int]]:
    # For PostgreSQL it is one statement whatever the number of words, so it is planned once.
    is_array = connection.vendor == "postgresql"
    is_wanted = "= ANY(CAST(%s AS text[]))" if is_array else f"IN ({sql.marks(words)})"
    query = f"SELECT word, turns FROM memory_threadword WHERE thread_id=%s AND word {is_wanted}"
    found = sql.rows(query, [thread_pk, list(words)] if is_array else [thread_pk, *words])
    return {word: msgspec.json.decode(unpack(turns)) for word, turns in found}


def insert_fact_entries(execution: Execution, entries: Sequence[tuple[int | None, str]]) -> None:
    """Each entry is a call's position, or None for the turn's words, and a value."""
    owner = (execution.project_id, execution.thread_id, execution.pk, execution.turn)
    for start in range(0, len(entries), _ENTRIES_PER_INSERT):
        batch = entries[start : start + _ENTRIES_PER_INSERT]
        sql.rows(
            "INSERT INTO memory_factentry (project_id, thread_id, execution_id, turn, position, value) VALUES "
            + ",".join(["(%s,%s,%s,%s,%s,%s)"] * len(batch)),
            [value for entry in batch for value in (*owner, *entry)],
        )


def _newest_executions(thread: Thread, condition: str, params: list[str], count: int) -> list[Execution]:
    clause = f"thread_id=%s AND {condition} ORDER BY turn DESC LIMIT %s"
    found = sql.select(Execution, clause, [thread.pk, *params, count])
    for execution in found:
        execution.thread = thread
    return found
