"""Backups of the embedded store that the server takes by itself."""

import shutil
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO

from django.conf import settings
from django.db import connection
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.values import gettext_noop
from memory.models.jobs import Job
from memory.services.jobs.queue import RetryLater, enqueue, handler, periodic
from memory.services.projects.audit import Area, audit
from memory.services.store.backup import back_up, is_store_empty, store_bytes

JOB = "backup"
# The time is in the name, because copying a folder changes its files' own times.
_NAME = "scheduled-%Y%m%d-%H%M%S-%f.zip"
_PAUSE_AFTER_FAILURE = timedelta(hours=1)
_ROOM_FOR_SAVES = 100 * 2**20
_NO_ROOM = gettext_noop("The disk has no room for a backup. It needs twice the size of the store.")


@dataclass(frozen=True, slots=True)
class Backup:
    path: Path
    at: datetime
    size: int


def are_scheduled() -> bool:
    return connection.vendor == "sqlite" and settings.BACKUPS_KEPT > 0


def list_backups() -> list[Backup]:
    """Newest first."""
    found = []
    for path in settings.BACKUP_DIR.glob("scheduled-*.zip"):
        try:
            found.append(Backup(path, datetime.strptime(path.name, _NAME).replace(tzinfo=UTC), path.stat().st_size))
        except (ValueError, OSError):
            continue  # Somebody else's file, or one that has just been deleted.
    return sorted(found, key=lambda backup: backup.at, reverse=True)


def unfinished_job() -> Job | None:
    """The backup that waits, runs, or has failed since the last one was written."""
    jobs = Job.objects.filter(status__in=[Job.Status.PENDING, Job.Status.RUNNING, Job.Status.FAILED], kind=JOB)
    job = jobs.order_by("-created_at").first()
    is_outdated = job and job.status == Job.Status.FAILED and any(each.at > job.due_at for each in list_backups())
    return None if is_outdated else job


def request_backup(*, actor: str) -> None:
    if are_scheduled():
        audit(None, actor, Area.EXPORT, gettext_noop("Backed up the server"))
        enqueue(JOB, key="scheduled")


def replace_backups() -> None:
    """For after an erasure, since the earlier ones hold what was erased."""
    if connection.vendor == "sqlite":
        enqueue(JOB, key="after_erasure", payload={"replaceOlder": True})


def open_backup(*, name: str, actor: str) -> IO[bytes]:
    for backup in list_backups():
        if backup.path.name == name:
            audit(None, actor, Area.EXPORT, gettext_noop("Downloaded a backup of the server"))
            return backup.path.open("rb")
    raise Refusal("There is no such backup.", code="not_found", status=404)


@periodic(seconds=60)
def schedule_backup() -> None:
    now = timezone.now()
    period = timedelta(hours=settings.BACKUP_HOURS)
    if not are_scheduled() or any(now - period < backup.at <= now for backup in list_backups()) or is_store_empty():
        return
    job = unfinished_job()
    if job is None or (job.status == Job.Status.FAILED and job.due_at < now - _PAUSE_AFTER_FAILURE):
        enqueue(JOB, key="scheduled")


@handler(JOB)
def take_backup(job: Job) -> None:
    """With `replaceOlder`, as after an erasure, no earlier backup stays, even if the new one cannot be written."""
    if connection.vendor != "sqlite":
        return
    # One that began before an erasure would otherwise appear after the others were deleted.
    if Job.objects.filter(status=Job.Status.RUNNING, kind=JOB).exclude(pk=job.pk).exists():
        raise RetryLater(2 + job.pk.int % 4)
    older = [backup.path for backup in list_backups()]
    # A backup that was cut off leaves a whole copy of the store behind.
    _delete(*settings.BACKUP_DIR.glob(".tembory-*"))
    try:
        if are_scheduled():
            _write_backup()
            _delete(*older[settings.BACKUPS_KEPT - 1 :])
    finally:
        if job.payload.get("replaceOlder"):
            _delete(*older, *settings.DATA_DIR.glob("before-restore-*"))


def _write_backup() -> None:
    try:
        settings.BACKUP_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(f"{settings.BACKUP_DIR} cannot be written: {error.strerror}.") from None
    if shutil.disk_usage(settings.BACKUP_DIR).free < 2 * store_bytes() + _ROOM_FOR_SAVES:
        raise Refusal(_NO_ROOM)
    back_up(settings.BACKUP_DIR / timezone.now().strftime(_NAME))


def _delete(*paths: Path) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
