"""Finding a thread, and locking it to get its writer."""

from collections.abc import Iterator
from contextlib import contextmanager

from memory.engine.errors import Refusal
from memory.engine.requests.names import ThreadName
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.models.storage import live
from memory.models.threads import Thread
from memory.services.store.transactions import write_transaction
from memory.services.threads.writer import ThreadWriter


def find_thread(project: Project, name: ThreadName) -> Thread | None:
    return live.thread_named(project, name.key, lock=False)


def ensure_thread(project: Project, name: ThreadName) -> Thread:
    with lock_thread(project, name) as writer:
        return writer.thread


def no_such_thread() -> Refusal:
    return Refusal("This project has no such thread.", code="not_found", field="threadId", status=404)


@contextmanager
def lock_thread(project: Project, name: ThreadName) -> Iterator[ThreadWriter]:
    """A write transaction that holds the thread, which is created if it is new."""
    with write_transaction():
        # It may be erased again between its creation and its lock.
        while (thread := live.thread_named(project, name.key, lock=True)) is None:
            _create(project, name)
        yield (writer := ThreadWriter(thread))
        writer.flush()


@contextmanager
def lock_thread_by_id(thread_pk: int) -> Iterator[ThreadWriter]:
    """The same for a thread that exists. If it has been erased, this is a 404 and nothing is written."""
    with write_transaction():
        if (thread := live.lock_thread_row(thread_pk)) is None:
            raise no_such_thread()
        yield (writer := ThreadWriter(thread))
        writer.flush()


@contextmanager
def lock_thread_of(job: Job) -> Iterator[ThreadWriter]:
    """Erasing part of a thread deletes its jobs, so a job that is gone gets the same 404 and writes nothing."""
    with lock_thread_by_id(job.thread_id or 0) as writer:
        if not Job.objects.filter(pk=job.pk).exists():
            raise no_such_thread()
        yield writer


@contextmanager
def unless_erased() -> Iterator[None]:
    """For background work: leaves the block quietly when a lock finds that its thread is gone."""
    try:
        yield
    except Refusal as refusal:
        if refusal.status != 404:
            raise


def _create(project: Project, name: ThreadName) -> None:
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
