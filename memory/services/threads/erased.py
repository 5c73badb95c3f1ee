"""Background work on a thread that may be erased at any moment."""

from collections.abc import Iterator
from contextlib import contextmanager

from memory.engine.errors import Refusal
from memory.models.jobs import Job
from memory.models.storage import sql
from memory.models.threads import Thread
from memory.services.threads.locking import lock_thread_by_id, no_such_thread


@contextmanager
def unless_erased() -> Iterator[None]:
    """Leaves the block quietly when `lock_thread_by_id` finds that the thread is gone."""
    try:
        yield
    except Refusal as refusal:
        if refusal.status != 404:
            raise


@contextmanager
def thread_of(job: Job) -> Iterator[Thread]:
    """The job's thread, locked. Erasing part of a thread deletes its jobs, so a job that is gone writes nothing."""
    with lock_thread_by_id(job.thread_id or 0) as thread:
        if not sql.rows("SELECT 1 FROM memory_job WHERE id=%s", [sql.stored(Job, "id", job.pk)]):
            raise no_such_thread()
        yield thread
