"""Importing from an n8n server's API, once or on a schedule."""

import time
from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.values import clip, gettext_noop
from memory.formats.imports.n8n.executions import NO_AGENT, UNFINISHED, execution_turns
from memory.formats.imports.results import Place, Remarks, Report
from memory.models.imports import Import, N8nSource
from memory.models.jobs import Job
from memory.providers.http import OutgoingError
from memory.providers.n8n import ExecutionFailed, N8nApi
from memory.services.imports.position import forget_old_gaps, is_unread, mark_seen, oldest_unread
from memory.services.imports.progress import ProgressTimer, finish, nothing_imported, stored_error, write_progress
from memory.services.imports.sources import api_of
from memory.services.imports.turns import import_turn
from memory.services.imports.workflows import choose_workflow
from memory.services.jobs.queue import RetryLater, handler
from memory.services.projects.audit import SERVER
from memory.services.store.transactions import write_transaction

_ATTEMPTS = 4
_POSITION = ("workflow_id", "last_id", "unfinished_ids", "gaps")
_NO_EXECUTIONS = gettext_noop(
    "Nothing was imported. n8n has no executions to read. Check that the workflow's settings save them."
)
_NOT_RETURNED = gettext_noop("n8n failed to return these executions: %(ids)s. All the others were read.")
_NOT_RETURNED_YET = gettext_noop(
    "n8n failed to return these executions: %(ids)s. All the others were read, and the next pull asks again."
)
_UNREADABLE = gettext_noop("n8n no longer has the execution, or it is too large to fetch.")


@handler("pull")
def run_pull(job: Job) -> None:
    record = Import.objects.select_related("project", "source").filter(pk=job.key).first()
    if record and not record.has_ended:
        pull(record, retry_in=5**job.attempts if job.attempts < _ATTEMPTS else 0)


def pull(record: Import, *, retry_in: float = 0, watch: Callable[[Import], None] = lambda _: None) -> None:
    error: Refusal | OutgoingError | None = None
    try:
        if record.source:
            _read_new(record, record.source, watch)
    except OutgoingError as failure:
        if failure.retryable and retry_in:
            raise RetryLater(max(retry_in, failure.retry_after), str(failure)) from None
        if failure.retry_after:
            _postpone(record, failure.retry_after)
        error = failure
    except Refusal as refusal:
        if refusal.status == 503:
            raise
        error = refusal
    if record.source and record.source.every_minutes is None and not (error or record.found_turns):
        error = nothing_imported(record.skips) if record.skips else OutgoingError(_NO_EXECUTIONS)
    with write_transaction():
        sources = N8nSource.objects.filter(pk=record.source_id or 0)
        sources.update(pulled_at=timezone.now(), error=stored_error(error) if error else {})
        finish(record, error)
        # A schedule that found nothing would bury the other reports. Its source shows how it went.
        if record.actor == SERVER and not (record.saved or record.merged or _has_losses(record)):
            record.delete()


def _postpone(record: Import, seconds: int) -> None:
    until = timezone.now() + timedelta(seconds=seconds)
    with write_transaction():
        N8nSource.objects.filter(pk=record.source_id or 0, next_pull_at__lt=until).update(next_pull_at=until)


def _read_new(record: Import, source: N8nSource, watch: Callable[[Import], None]) -> None:
    """Oldest first, and each execution once: reading one again could bring back what was erased since."""
    source.workflow_id = source.workflow_id or choose_workflow(api_of(source), "")
    api, after, looked_at = api_of(source), oldest_unread(source), time.time()
    # Running ones are asked for before and after the list, which leaves them out, so that none slips between.
    listed = {number for status in ("running", "", "running") for number in api.ids(after=after, status=status)}
    ids = sorted({*source.unfinished_ids, *(number for number in listed if is_unread(source, number))})
    record.total = record.done + len(ids)
    timer, failed = ProgressTimer(), []
    try:
        for number in ids:
            if timer.is_due():
                if not _save_position(record, source):
                    return
                watch(record)
            try:
                mark_seen(source, number, ask_again=not _read_one(record, api, number))
                record.done += 1
            except ExecutionFailed:
                mark_seen(source, number, ask_again=True)
                failed.append(number)
        forget_old_gaps(source, looked_at=looked_at)
    finally:
        _save_position(record, source)
    if failed:
        message = _NOT_RETURNED if source.every_minutes is None else _NOT_RETURNED_YET
        raise OutgoingError(message, source.every_minutes is None, ids=clip(", ".join(map(str, failed)), 200))


def _read_one(record: Import, api: N8nApi, number: int) -> bool:
    """False if the execution has yet to finish, and so must be asked for again."""
    place = Place("execution", str(number))
    execution = api.execution(number)
    if execution is None:
        Remarks(record.skips).add(_UNREADABLE, place)
        return True
    is_finished = execution.get("status") not in UNFINISHED
    if is_finished or (record.source and record.source.every_minutes is None):
        for turn in execution_turns(execution, place, Report(Remarks(record.skips), Remarks(record.notes))):
            import_turn(record, turn)
    return is_finished


def _save_position(record: Import, source: N8nSource) -> bool:
    """False once the source has been removed."""
    with write_transaction():
        sources = N8nSource.objects.filter(pk=source.pk)
        if not sources.update(**{name: getattr(source, name) for name in _POSITION}):
            record.source = None
        write_progress(record)
    return record.source is not None


def _has_losses(record: Import) -> bool:
    return any(entry["reason"] != NO_AGENT for entry in record.skips)
