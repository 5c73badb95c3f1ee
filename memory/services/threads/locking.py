"""Finding, creating and locking threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db import connection

from memory.engine.errors import Refusal
from memory.engine.requests.names import ThreadName
from memory.models.contacts import Contact, ProfileFact
from memory.models.executions import Execution
from memory.models.projects import Project
from memory.models.storage import sql
from memory.models.summaries import CONVERSATION_JOB
from memory.models.threads import Conversation, Thread
from memory.services.store.transactions import write_transaction


def find_thread(project: Project, name: ThreadName, *, lock: bool = False) -> Thread | None:
    for thread in sql.select(Thread, 'project_id=%s AND "key"=%s', [project.pk, name.key], lock=lock):
        sql.link(thread, project=project)
        return thread
    return None


def no_such_thread() -> Refusal:
    return Refusal("This project has no such thread.", code="not_found", field="threadId", status=404)


def shared_thread(advice: str) -> Refusal:
    return Refusal(
        f"This thread belongs to another contact, and one customer's memory must not reach another. {advice}",
        code="shared_thread",
        field="contactId",
        status=409,
    )


@contextmanager
def lock_thread(project: Project, name: ThreadName) -> Iterator[Thread]:
    """A write transaction holding the thread, created if new. Changes to the thread are written on leaving."""
    with write_transaction():
        thread = find_thread(project, name, lock=True) or _create(project, name)
        with _writing_changes(thread):
            yield thread


@contextmanager
def lock_thread_by_id(thread_pk: int) -> Iterator[Thread]:
    """The same for a thread that exists. If it has been erased, this is a 404 and nothing is written."""
    with write_transaction():
        found = sql.select(Thread, "id=%s", [thread_pk], lock=True)
        if not found:
            raise no_such_thread()
        with _writing_changes(found[0]):
            yield found[0]


def admit_contact(thread: Thread, contact_id: str, *, group: bool) -> Contact | None:
    """Who is speaking in a locked thread. A second person is refused unless the request says that it is a group."""
    if group and not thread.is_group:
        _make_group(thread)
    if not contact_id:
        known = thread.contact_id is not None and not thread.is_group
        return sql.select(Contact, "id=%s", [thread.contact_id])[0] if known else None
    contact = _contact(thread.project_id, contact_id)
    if thread.contact_id is None:
        thread.contact = contact
        if not thread.is_group:
            ProfileFact.objects.filter(thread=thread, contact=None).update(contact=contact)
    elif thread.contact_id != contact.pk and not group and not contact.same_person().filter(pk=thread.contact_id):
        raise shared_thread("Give each customer their own threadId, or send group: true if this is a group chat.")
    return contact


def start_execution(thread: Thread, contact: Contact | None, at: datetime) -> Execution:
    """The locked thread's next turn, not yet inserted."""
    thread.last_turn += 1
    thread.last_active_at = max(at, thread.last_active_at) if thread.last_turn > 1 else at
    if thread.last_turn == thread.conversation_start:
        sql.insert(Conversation(thread=thread, first_turn=thread.last_turn, started_at=at))
    execution = sql.new(Execution, project_id=thread.project_id, turn=thread.last_turn, at=at)
    sql.link(execution, thread=thread, contact=contact)
    return execution


def _make_group(thread: Thread) -> None:
    """A conversation's summary may retell the first speaker's notes. Extracts stand in until the next close."""
    thread.is_group = True
    if thread.contact_id is not None:
        thread.jobs.filter(kind=CONVERSATION_JOB).delete()
        thread.summaries.exclude(conversation=None).delete()


def _create(project: Project, name: ThreadName) -> Thread:
    thread = Thread(
        project=project,
        key=name.key,
        external_id=name.thread_id,
        scope=name.scope,
        namespace=name.namespace,
        workflow_id=name.workflow_id,
        node_id=name.node_id,
        run_id=name.run_id,
    )
    Thread.objects.bulk_create([thread], ignore_conflicts=True)
    return find_thread(project, name, lock=True) or _create(project, name)


def _contact(project_pk: int, external_id: str) -> Contact:
    # The lock makes an erasure of the contact wait for this save, or this save for the erasure. Other saves pass.
    held = " FOR KEY SHARE" if connection.vendor == "postgresql" else ""
    found = sql.select(Contact, f"project_id=%s AND external_id=%s{held}", [project_pk, external_id])
    return found[0] if found else Contact.objects.get_or_create(project_id=project_pk, external_id=external_id)[0]


@contextmanager
def _writing_changes(thread: Thread) -> Iterator[None]:
    before = dict(vars(thread))
    yield
    sql.update_changed(thread, before)
