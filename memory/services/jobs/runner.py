"""Claims jobs under a lease and runs them."""

import contextlib
import logging
import threading
import time
import uuid
from datetime import datetime, timedelta

from django.conf import settings
from django.db import IntegrityError, close_old_connections, connection
from django.db.models import F, QuerySet, Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.values import gettext_noop
from memory.models.jobs import Job
from memory.services.jobs import lanes, rows
from memory.services.jobs.dispatch import nudge
from memory.services.jobs.queue import AFTER_FAILURE, HANDLERS, RetryLater, periodic
from memory.services.store.transactions import STORAGE_ERRORS, write_transaction

MAX_ATTEMPTS = 8
MAX_LOST_LEASES = 5
WORKER_DIED = gettext_noop("The job was given up because its worker kept dying. The server may be short of memory.")
# In a job's progress: how many runs in a row have ended with no word from the worker.
_LOST = "lostLeases"
_SUSPECT_AFTER = 2
_KEEP_FINISHED = timedelta(days=1)
logger = logging.getLogger("tembory.jobs")
_running: set[Job] = set()
_stopping = threading.Event()
_one_suspect = threading.Lock()


def due_jobs() -> QuerySet[Job]:
    """Pending jobs whose time has come, and running ones whose worker has stopped renewing its lease."""
    return Job.objects.filter(status__in=[Job.Status.PENDING, Job.Status.RUNNING], due_at__lte=timezone.now())


def run_job(job_id: uuid.UUID | str) -> None:
    # A job is often nudged twice, and reading first spares the second nudge a wait for the write lock.
    nudged = rows.find_due(job_id)
    if nudged is None:
        return
    with contextlib.closing(lanes.take_turns(nudged)) as turns:
        for position, turn in enumerate(turns):
            if position:
                close_old_connections()  # On PostgreSQL, this lets a request have the connection first.
            job = nudged if (position, turn) == (0, nudged.pk) else rows.find_due(turn)
            if job and not _stopping.is_set():
                _run_with_care(job)


def _run_with_care(job: Job) -> None:
    if job.status == Job.Status.RUNNING:
        job.progress[_LOST] = job.progress.get(_LOST, 0) + 1
    if job.progress.get(_LOST, 0) < _SUSPECT_AFTER:
        _run(job)
    # A job that kills its process takes the others there along. Jobs that were running at two such deaths
    # run one at a time from then on, so that only the guilty one goes on dying and is given up.
    elif _one_suspect.acquire(blocking=False):
        try:
            _run(job)
        finally:
            _one_suspect.release()


def stop(wait_seconds: float) -> None:
    """For a process that is about to end: takes no more jobs, and hands back those that do not finish in time."""
    _stopping.set()
    deadline = time.monotonic() + wait_seconds
    while _running and time.monotonic() < deadline:
        time.sleep(0.05)
    for job in list(_running):
        with contextlib.suppress(Refusal, *STORAGE_ERRORS):
            _postpone(job, 0, job.error)


def _run(job: Job) -> None:
    if not _claim(job):
        return
    if job.progress.get(_LOST, 0) >= MAX_LOST_LEASES:
        logger.error("The %s job %s was given up: its worker died %d times.", job.kind, job.pk, MAX_LOST_LEASES)
        _fail(job, WORKER_DIED)
        return
    _running.add(job)
    try:
        _attempt(job)
    finally:
        _running.discard(job)


def _attempt(job: Job) -> None:
    try:
        HANDLERS[job.kind](job)
    except RetryLater as retry:
        _postpone(job, retry.seconds, str(retry))
    except Refusal as refusal:
        if refusal.status == 503:
            _postpone(job, refusal.retry_after, refusal.detail)
        else:
            _fail(job, refusal.detail)
    except Exception as error:
        logger.exception("A %s job failed on attempt %d.", job.kind, job.attempts)
        reason = f"Unexpected {type(error).__name__}; see the server's log."
        if job.attempts < MAX_ATTEMPTS:
            _postpone(job, 2**job.attempts, reason)
        else:
            _fail(job, reason)
    else:
        _finish(job, Job.Status.DONE)


def renew_leases_forever() -> None:
    """A worker runs this on a thread of its own."""
    while True:
        time.sleep(settings.JOB_LEASE_SECONDS / 3)
        for job in list(_running):
            with contextlib.suppress(Refusal, *STORAGE_ERRORS):
                _update_if_held(job, due_at=_lease_end())
        connection.close()


def release_leases() -> None:
    """For the embedded worker's start: no other worker exists, so a running job is one that was cut off."""
    with write_transaction():
        Job.objects.filter(status=Job.Status.RUNNING).update(due_at=timezone.now())


@periodic(seconds=5)
def sweep_jobs() -> None:
    """Takes the lanes in turn, so that a long one hides no other."""
    place = Window(RowNumber(), partition_by=[F("kind"), F("project")], order_by="due_at")
    for job_id in due_jobs().annotate(place=place).order_by("place", "due_at").values_list("pk", flat=True)[:200]:
        nudge(job_id)


@periodic(seconds=60)
def delete_finished_jobs() -> None:
    old = Job.objects.filter(
        status__in=[Job.Status.DONE, Job.Status.FAILED], due_at__lt=timezone.now() - _KEEP_FINISHED
    )
    while ids := list(old.values_list("pk", flat=True)[:500]):
        with write_transaction():
            Job.objects.filter(pk__in=ids).delete()


def _claim(job: Job) -> bool:
    """False if the job has changed hands, or its lease was renewed, since it was read."""
    as_read = {"id": job.pk, "status": job.status, "attempts": job.attempts, "due_at": job.due_at}
    job.status, job.attempts = Job.Status.RUNNING.value, job.attempts + 1
    with write_transaction():
        return rows.update_if(
            as_read, status=job.status, attempts=job.attempts, progress=job.progress, due_at=_lease_end()
        )


def _update_if_held(job: Job, **values: object) -> None:
    """Does nothing if another worker has taken the job over."""
    with write_transaction():
        rows.update_if({"id": job.pk, "status": Job.Status.RUNNING.value, "attempts": job.attempts}, **values)


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


def _postpone(job: Job, seconds: float, reason: str) -> None:
    try:
        due_at = timezone.now() + timedelta(seconds=seconds)
        progress = {name: value for name, value in job.progress.items() if name != _LOST}
        _update_if_held(job, status=Job.Status.PENDING.value, due_at=due_at, error=reason, progress=progress)
    except IntegrityError:
        # The same work was queued again meanwhile, and that job will do it.
        _finish(job, Job.Status.DONE)
    else:
        nudge(job.pk, seconds)


def _fail(job: Job, reason: str) -> None:
    job.error = reason
    if tidy_up := AFTER_FAILURE.get(job.kind):
        tidy_up(job)
    _finish(job, Job.Status.FAILED, reason)


def _finish(job: Job, status: Job.Status, error: str = "") -> None:
    _update_if_held(job, status=status.value, due_at=timezone.now(), error=error)
