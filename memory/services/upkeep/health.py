"""Whether the server can store a turn now, and what will stop it soon."""

import shutil
import time
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection
from django.db.models import Min
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.values import gettext_noop
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.services.store.backup import store_bytes
from memory.services.store.transactions import write_transaction
from memory.services.upkeep import backups

WARNINGS = {
    "disk_nearly_full": gettext_noop("The server's disk is nearly full. When it fills, agents lose their memory."),
    "backup_old": gettext_noop("The server has no recent backup."),
    "jobs_waiting": gettext_noop("No worker is running, so summaries, alerts and erasures are waiting."),
}
_FULL_BYTES = 16 * 2**20
_NEARLY_FULL_BYTES = 2**30
# About what a save adds to SQLite's log. A smaller write might fit where a save does not.
_TRIAL_BYTES = 64 * 1024
_TRIAL_HOLDS_SECONDS = 1
_last_trial = [-float("inf")]


def check_storage() -> None:
    """Raises a 503 that names the cause, unless a write works."""
    if connection.vendor == "sqlite" and free_bytes() < _FULL_BYTES:
        raise _unhealthy("disk_full", "The disk is full, so nothing can be stored. Make room on it.")
    try:
        Project.objects.exists()
    except (DatabaseError, InterfaceError):
        raise _unhealthy("storage_unavailable", "The database does not answer.") from None
    # The route needs no key, so asking often must not mean writing often.
    if time.monotonic() > _last_trial[0] + _TRIAL_HOLDS_SECONDS:
        _try_a_write()
        _last_trial[0] = time.monotonic()


def warnings() -> list[str]:
    """The codes in WARNINGS that apply."""
    embedded = connection.vendor == "sqlite"
    applies = {
        # A backup needs room for the store twice over.
        "disk_nearly_full": embedded and free_bytes() < max(_NEARLY_FULL_BYTES, 3 * store_bytes()),
        "backup_old": backups.are_scheduled() and _is_backup_old(),
        "jobs_waiting": _are_jobs_waiting(),
    }
    return [code for code in WARNINGS if applies[code]]


def free_bytes() -> int:
    return shutil.disk_usage(settings.DATA_DIR).free


def _try_a_write() -> None:
    filler = "." * _TRIAL_BYTES if connection.vendor == "sqlite" else ""
    try:
        with write_transaction():
            Job.objects.create(kind="health", status=Job.Status.DONE, error=filler).delete()
    except (Refusal, DatabaseError):
        detail = "The database answers but cannot be written. It may be full, read-only or locked by another program."
        raise _unhealthy("storage_unavailable", detail) from None


def _is_backup_old() -> bool:
    times = [backup.at for backup in backups.list_backups()]
    # A new server has had no time to take its first.
    since = max(times, default=None) or Project.objects.aggregate(first=Min("created_at"))["first"]
    if (job := backups.unfinished_job()) and job.status == Job.Status.FAILED:
        return True
    return bool(since and since < timezone.now() - 2 * timedelta(hours=settings.BACKUP_HOURS))


def _are_jobs_waiting() -> bool:
    now = timezone.now()
    overdue = Job.objects.filter(status=Job.Status.PENDING, due_at__lt=now - timedelta(minutes=5))
    return overdue.exists() and not Job.objects.filter(status=Job.Status.RUNNING, due_at__gt=now).exists()


def _unhealthy(code: str, detail: str) -> Refusal:
    return Refusal(detail, code=code, status=503, retry_after=2)
