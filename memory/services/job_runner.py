"""Claims jobs under a lease and runs them."""

import contextlib
import logging
import threading
import time
import uuid
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.conf import settings
from django.db import IntegrityError, connection
from django.db.models import F, QuerySet
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.models.jobs import Job
from memory.services.jobs import HANDLERS, RetryLater, periodic
from memory.services.nudges import nudge
from memory.services.transactions import STORAGE_ERRORS, write_transaction

MAX_ATTEMPTS = 8
_KEEP_FINISHED = timedelta(days=1)
logger = logging.getLogger("tembory.jobs")
_running: set[Job] = set()
_stopping = threading.Event()


def due_jobs() -> QuerySet[Job]:
    """Pending jobs whose time has come, and running ones whose worker has stopped renewing its lease."""
    return Job.objects.filter(status__in=[Job.Status.PENDING, Job.Status.RUNNING], due_at__lte=timezone.now())


def run_job(job_id: uuid.UUID | str) -> None:
    job = None if _stopping.is_set() else _claim(job_id)
    if job is None:
        return
    _running.add(job)
    try:
        _attempt(job)
    finally:
        _running.discard(job)


def stop(wait_seconds: float) -> None:
    """For a process that is about to end: takes no more jobs, and gives up those that do not finish in time."""
    _stopping.set()
    deadline = time.monotonic() + wait_seconds
    while _running and time.monotonic() < deadline:
        time.sleep(0.05)
    for job in list(_running):
        with contextlib.suppress(Refusal, *STORAGE_ERRORS), write_transaction():
            _held(job).update(due_at=timezone.now())


def _attempt(job: Job) -> None:
    try:
        with _lease_kept(job):
            HANDLERS[job.kind](job)
    except RetryLater as retry:
        _postpone(job, retry.seconds, str(retry))
    except Refusal as refusal:
        if refusal.status == 503:
            _postpone(job, refusal.retry_after, refusal.detail)
        else:
            _finish(job, Job.Status.FAILED, refusal.detail)
    except Exception as error:
        logger.exception("A %s job failed on attempt %d.", job.kind, job.attempts)
        reason = f"Unexpected {type(error).__name__}; see the server's log."
        if job.attempts < MAX_ATTEMPTS:
            _postpone(job, 2**job.attempts, reason)
        else:
            _finish(job, Job.Status.FAILED, reason)
    else:
        _finish(job, Job.Status.DONE)


def release_leases() -> None:
    """For the embedded worker's start: no other worker exists, so a running job is one that was cut off."""
    with write_transaction():
        Job.objects.filter(status=Job.Status.RUNNING).update(due_at=timezone.now())


@periodic(seconds=5)
def sweep_jobs() -> None:
    for job_id in due_jobs().order_by("due_at").values_list("pk", flat=True)[:200]:
        nudge(job_id)


@periodic(seconds=60)
def delete_finished_jobs() -> None:
    old = Job.objects.filter(
        status__in=[Job.Status.DONE, Job.Status.FAILED], due_at__lt=timezone.now() - _KEEP_FINISHED
    )
    while ids := list(old.values_list("pk", flat=True)[:500]):
        with write_transaction():
            Job.objects.filter(pk__in=ids).delete()


def _claim(job_id: uuid.UUID | str) -> Job | None:
    with write_transaction():
        due = due_jobs().filter(pk=job_id)
        claimed = due.update(status=Job.Status.RUNNING, due_at=_lease_end(), attempts=F("attempts") + 1)
        return Job.objects.get(pk=job_id) if claimed else None


def _held(job: Job) -> QuerySet[Job]:
    """The job's row, unless another worker has taken it over."""
    return Job.objects.filter(pk=job.pk, status=Job.Status.RUNNING, attempts=job.attempts)


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


@contextlib.contextmanager
def _lease_kept(job: Job) -> Iterator[None]:
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(settings.JOB_LEASE_SECONDS / 3):
            with contextlib.suppress(Refusal, *STORAGE_ERRORS), write_transaction():
                _held(job).update(due_at=_lease_end())
            connection.close()

    threading.Thread(target=renew, name="lease", daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def _postpone(job: Job, seconds: float, reason: str) -> None:
    try:
        with write_transaction():
            due_at = timezone.now() + timedelta(seconds=seconds)
            _held(job).update(status=Job.Status.PENDING, due_at=due_at, error=reason)
    except IntegrityError:
        # The same work was queued again meanwhile, and that job will do it.
        _finish(job, Job.Status.DONE)
    else:
        nudge(job.pk, seconds)


def _finish(job: Job, status: Job.Status, error: str = "") -> None:
    with write_transaction():
        _held(job).update(status=status, due_at=timezone.now(), error=error)
