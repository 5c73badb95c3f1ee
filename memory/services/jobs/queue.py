"""Queueing work, and saying which function does it."""

import uuid
from collections.abc import Callable
from contextlib import nullcontext
from datetime import timedelta
from functools import partial
from typing import TypeVar

from django.db import connection, transaction
from django.utils import timezone

from memory.engine.values import JsonObject
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.models.threads import Thread
from memory.services.jobs import rows
from memory.services.jobs.dispatch import nudge
from memory.services.store.transactions import write_transaction

Handler = Callable[[Job], None]
Chore = Callable[[], object]
C = TypeVar("C", bound=Chore)
HANDLERS: dict[str, Handler] = {}
AFTER_FAILURE: dict[str, Handler] = {}
CHORES: dict[str, tuple[Chore, int]] = {}


class RetryLater(Exception):
    """Raised by a handler to run again after a pause. `job.attempts` counts its runs."""

    def __init__(self, seconds: float, reason: str = "") -> None:
        super().__init__(reason)
        self.seconds = seconds


def handler(kind: str) -> Callable[[Handler], Handler]:
    """Registers the function for jobs of this kind. It may be run again after a crash, so it must be repeatable."""

    def register(function: Handler) -> Handler:
        HANDLERS[kind] = function
        return function

    return register


def after_failure(kind: str) -> Callable[[Handler], Handler]:
    """Registers what to do when a job of this kind fails for good. It too must be repeatable."""

    def register(function: Handler) -> Handler:
        AFTER_FAILURE[kind] = function
        return function

    return register


def periodic(*, seconds: int) -> Callable[[C], C]:
    """Registers a function for beat to run. Runs may overlap, and each should do a bounded amount of work."""

    def register(function: C) -> C:
        CHORES[function.__name__] = (function, seconds)
        return function

    return register


def enqueue(
    kind: str,
    *,
    key: object = None,
    project: Project | None = None,
    thread: Thread | None = None,
    payload: JsonObject | None = None,
    delay: float = 0,
) -> uuid.UUID:
    """Queue a job with the surrounding transaction. If one of this kind and key already waits, it stands for both."""
    job = Job(kind=kind, payload=payload or {}, due_at=timezone.now() + timedelta(seconds=delay))
    job.key, job.thread_id = str(job.pk if key is None else key), thread.pk if thread else None
    job.project_id = thread.project_id if thread else project.pk if project else None
    # A save is already in a transaction, and has no use for a savepoint.
    with nullcontext() if connection.in_atomic_block else write_transaction():
        job_id = rows.insert_unless_waiting(job)
        if job_id == job.pk:
            transaction.on_commit(partial(nudge, job_id, delay))
    return job_id


def restart_jobs(thread: Thread) -> None:
    """For a locked thread that has lost turns. A job in flight finds its row gone, and a new one reads what stays."""
    # Of two with one key, the waiting one stands for both.
    unfinished = list(thread.jobs.filter(status__in=[Job.Status.PENDING, Job.Status.RUNNING]).order_by("status"))
    Job.objects.filter(pk__in=[job.pk for job in unfinished]).delete()
    for job in unfinished:
        wait = (job.due_at - timezone.now()).total_seconds() if job.status == Job.Status.PENDING else 0
        enqueue(job.kind, key=job.key, thread=thread, payload=job.payload, delay=max(wait, 1))


def report_progress(job: Job, **progress: object) -> None:
    job.progress = {**job.progress, **progress}
    with write_transaction():
        Job.objects.filter(pk=job.pk).update(progress=job.progress)
