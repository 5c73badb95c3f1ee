"""An import's counts and report, from its start to its end."""

import time
from datetime import timedelta

from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.values import JsonObject, gettext_noop, iso
from memory.formats.text import Unreadable
from memory.models.imports import Import
from memory.models.jobs import Job
from memory.providers.http import OutgoingError
from memory.services.jobs.queue import periodic
from memory.services.projects.audit import Area, audit
from memory.services.store.transactions import write_transaction

_WRITE_EVERY_SECONDS = 1
_ABANDONED_AFTER = timedelta(hours=1)
_RETAINED_FOR = timedelta(days=30)
_IMPORTED = gettext_noop("Imported %(saved)s new turns and added to %(merged)s")
_NO_MESSAGES = gettext_noop("Nothing was imported. The file holds no messages, only a header or an empty list.")
_ALL_SKIPPED = gettext_noop("Nothing was imported. %(reason)s (%(places)s)")
_INTERRUPTED = gettext_noop("The import was interrupted. Start it again: what was saved will not be saved twice.")


class ProgressTimer:
    """Says when it is time to write progress again, so that an import does not pay for it on each turn."""

    def __init__(self) -> None:
        self._due = 0.0

    def is_due(self) -> bool:
        if time.monotonic() < self._due:
            return False
        self._due = time.monotonic() + _WRITE_EVERY_SECONDS
        return True


def write_progress(record: Import, status: Job.Status = Job.Status.RUNNING) -> None:
    record.status, record.updated_at = status, timezone.now()
    with write_transaction():
        record.save(force_update=True)


def finish(record: Import, error: Refusal | OutgoingError | None = None) -> None:
    """However an import ends, its file and a one-time n8n key go with it."""
    record.options, record.error = {}, stored_error(error) if error else {}
    while pieces := list(record.pieces.values_list("pk", flat=True)[:20]):
        with write_transaction():
            record.pieces.filter(pk__in=pieces).delete()
    with write_transaction():
        source, record.source = record.source, None
        write_progress(record, Job.Status.FAILED if error else Job.Status.DONE)
        if source and source.every_minutes is None:
            source.delete()
        if record.saved or record.merged:
            audit(record.project, record.actor, Area.IMPORT, _IMPORTED, saved=record.saved, merged=record.merged)


def nothing_imported(skips: list[JsonObject]) -> Unreadable:
    if not skips:
        return Unreadable(_NO_MESSAGES, code="empty_file")
    commonest = max(skips, key=lambda entry: int(entry["count"]))
    places = ", ".join(commonest["places"][:3])
    return Unreadable(_ALL_SKIPPED, code="nothing_imported", reason=commonest["reason"], places=places)


def stored_error(error: Refusal | OutgoingError) -> JsonObject:
    cause = {"code": error.code, "field": error.field} if isinstance(error, Refusal) else {"code": "n8n", "field": None}
    if isinstance(error, Unreadable | OutgoingError):
        return {"message": error.message, "details": error.details, **cause}
    return {"message": error.detail, "details": {}, **cause}


def error_text(error: JsonObject, template: str | None = None) -> str:
    """`template` is the message in the reader's language."""
    message = str(template or error["message"])
    return message % error["details"] if error["details"] else message


def import_json(record: Import) -> JsonObject:
    return {
        "id": record.pk,
        "jobId": record.pk,
        "kind": "import",
        "status": record.status,
        "format": record.format or None,
        "progress": {"done": record.done, "total": record.total},
        "saved": record.saved,
        "merged": record.merged,
        "duplicate": record.duplicate,
        "skipped": record.skipped,
        "skips": record.skips,
        "notes": record.notes,
        "error": error_text(record.error) if record.error else None,
        "code": record.error.get("code"),
        "createdAt": iso(record.created_at),
        "finishedAt": iso(record.updated_at) if record.has_ended else None,
    }


@periodic(seconds=300)
def tidy_imports() -> None:
    """Ends the imports whose process or job is gone, and forgets old reports."""
    now, active = timezone.now(), (Job.Status.PENDING, Job.Status.RUNNING)
    for record in Import.objects.filter(status__in=active, updated_at__lt=now - _ABANDONED_AFTER)[:20]:
        if not Job.objects.filter(key=str(record.pk), status__in=active).exists():
            finish(record, Unreadable(_INTERRUPTED, code="interrupted"))
    old = Import.objects.filter(status__in=(Job.Status.DONE, Job.Status.FAILED), updated_at__lt=now - _RETAINED_FOR)
    if ids := list(old.values_list("pk", flat=True)[:500]):
        with write_transaction():
            Import.objects.filter(pk__in=ids).delete()
