"""Queueing work, and saying which function does it."""

import uuid
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import TypeVar

from django.db import transaction
from django.utils import timezone

from memory.engine.values import JsonObject
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.models.threads import Thread
from memory.services.nudges import nudge
from memory.services.transactions import write_transaction

Handler = Callable[[Job], None]
Chore = Callable[[], object]
C = TypeVar("C", bound=Chore)
HANDLERS: dict[str, Handler] = {}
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
    job = Job(
        kind=kind,
        project_id=thread.project_id if thread else project.pk if project else None,
        thread=thread,
        payload=payload or {},
        due_at=timezone.now() + timedelta(seconds=delay),
    )
    job.key = str(job.pk if key is None else key)
    # Locking the waiting row keeps a worker from starting it before this transaction's changes can be seen.
    waiting = Job.objects.select_for_update().filter(kind=kind, key=job.key, status=Job.Status.PENDING)
    with write_transaction():
        if existing := waiting.values_list("pk", flat=True).first():
            return existing
        Job.objects.bulk_create([job], ignore_conflicts=True)
        transaction.on_commit(partial(nudge, job.pk, delay))
    return job.pk


def report_progress(job: Job, **progress: object) -> None:
    job.progress = {**job.progress, **progress}
    with write_transaction():
        Job.objects.filter(pk=job.pk).update(progress=job.progress)
