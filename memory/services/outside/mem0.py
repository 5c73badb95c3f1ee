"""Sending turns to Mem0, and keeping what it remembers ready for the next load."""

import msgspec
from django.utils import timezone

from memory.engine.snapshot import Remembered
from memory.models.connections import Connection, OutsideMemory
from memory.models.contacts import Contact
from memory.models.executions import Execution
from memory.models.jobs import Job
from memory.models.threads import Thread
from memory.providers.mem0 import Mem0
from memory.services.jobs.queue import RetryLater, enqueue, handler, report_progress
from memory.services.outside.retrying import finish_forgetting, retrying
from memory.services.projects.connections import Kind, secret_of
from memory.services.projects.outgoing import may_reach_private
from memory.services.store.transactions import write_transaction
from memory.services.threads.corrected_text import corrected_messages, whole_thread
from memory.services.threads.locking import lock_thread_of
from memory.services.threads.snapshots import Span

SEND_JOB, FORGET_JOB = "mem0_send", "mem0_forget"
# The hosted service works on what it is sent after it has replied.
HOSTED_SECONDS = 30
_QUERY_CHARS = 1000


def client_of(connection: Connection) -> Mem0:
    return Mem0(connection.url, secret_of(connection), connection.settings["hosted"], may_reach_private(connection.url))


def remembered_for(span: Span, contact: Contact | None) -> tuple[Remembered, ...]:
    thread = span.thread
    if Kind.MEM0 not in thread.project.sends_to or contact is None or thread.is_group:
        return ()
    stored = contact.outside_memories.filter(user_id=_user(thread, contact)).values_list("memories", flat=True).first()
    memories = msgspec.convert(stored or [], tuple[Remembered, ...])
    if span.reset_after_turn:
        reset_at = thread.corrections.filter(action="reset", undone_revision=None).latest("pk").made_at
        return tuple(memory for memory in memories if memory.at and memory.at > reset_at)
    return memories


@handler(SEND_JOB)
def send_turn(job: Job) -> None:
    connection = Connection.objects.filter(project=job.project_id, kind=Kind.MEM0).first()
    turn = Execution.objects.select_related("thread__project", "contact").filter(pk=int(job.key)).first()
    if not (connection and turn and turn.contact) or turn.thread.is_group:
        return
    said = corrected_messages(whole_thread(turn.thread), {turn.turn: turn.messages})[turn.turn]
    messages = [{"role": "user" if one.role == "user" else "assistant", "content": one.text} for one in said]
    if not messages:
        return
    with lock_thread_of(job):
        row, _ = turn.contact.outside_memories.get_or_create(user_id=_user(turn.thread, turn.contact))
    rows, is_first = OutsideMemory.objects.filter(pk=row.pk), not job.progress.get("sent")
    try:
        with retrying(job, Kind.MEM0):
            if is_first:
                client_of(connection).add(row.user_id, messages)
                report_progress(job, sent=True)
            memories = client_of(connection).search(row.user_id, messages[0]["content"][:_QUERY_CHARS])
        with write_transaction():
            rows.update(memories=msgspec.to_builtins(memories), fetched_at=timezone.now())
    finally:
        # An erasure may have deleted there just before this turn arrived.
        if not rows.exists():
            enqueue(FORGET_JOB, project=turn.thread.project, payload={"users": [row.user_id]})
    if is_first and connection.settings["hosted"]:
        raise RetryLater(HOSTED_SECONDS)


@handler(FORGET_JOB)
def forget_users(job: Job) -> None:
    if connection := Connection.objects.filter(project=job.project_id, kind=Kind.MEM0).first():
        with retrying(job, Kind.MEM0, for_ever=True):
            for user in job.payload["users"]:
                client_of(connection).delete(user)
        if connection.settings["hosted"] and not job.progress.get("once"):
            report_progress(job, once=True)
            raise RetryLater(4 * HOSTED_SECONDS)
    finish_forgetting(job, connection)


def _user(thread: Thread, contact: Contact) -> str:
    is_apart = thread.namespace and not thread.project.share_across_namespaces
    return f"{thread.namespace}:{contact.external_id}" if is_apart else contact.external_id
