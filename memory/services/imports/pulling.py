"""Importing from an n8n server's API, once or on a schedule."""

from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.values import clip, gettext_noop
from memory.formats.imports.n8n.executions import NO_AGENT, UNFINISHED, execution_turns
from memory.formats.imports.results import Place, Remarks, Report
from memory.models.imports import Import, N8nSource
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.providers.http import OutgoingError
from memory.providers.n8n import N8nApi, base_address
from memory.services.imports.progress import ProgressTimer, finish, stored_error, write_progress
from memory.services.imports.turns import import_turn
from memory.services.jobs.queue import RetryLater, enqueue, handler, periodic
from memory.services.projects.audit import COMMAND_LINE, SERVER, Area, audit
from memory.services.projects.outgoing import may_reach_private
from memory.services.store.crypto import decrypt, encrypt
from memory.services.store.transactions import write_transaction

_ATTEMPTS = 4
_MAX_UNFINISHED = 1000
_CONNECTED = gettext_noop("Started to pull executions from %(url)s")
_DISCONNECTED = gettext_noop("Stopped pulling executions from %(url)s")
_UNREADABLE = gettext_noop("n8n no longer has the execution, or it is too large to fetch.")


def add_source(
    *, project: Project, url: str, key: str, workflow_id: str, every_minutes: int | None, actor: str
) -> N8nSource:
    """Tries the address and the key first, and raises `OutgoingError`. A schedule that exists keeps its place."""
    names = {"project": project, "url": base_address(url), "workflow_id": workflow_id.strip()}
    known = N8nSource.objects.filter(**names, every_minutes__isnull=False).first() if every_minutes else None
    source = known or N8nSource(**names)
    source.encrypted_key, source.every_minutes = encrypt(key.strip()), every_minutes
    source.may_be_private |= actor == COMMAND_LINE
    _api(source).check()
    with write_transaction():
        source.save()
        audit(project, actor, Area.IMPORT, _CONNECTED, url=source.url)
    return source


def remove_source(source: N8nSource, *, actor: str) -> None:
    with write_transaction():
        audit(source.project, actor, Area.IMPORT, _DISCONNECTED, url=source.url)
        source.delete()


def start_pull(source: N8nSource, *, actor: str, queue: bool = True) -> Import:
    """A source has one pull at a time: if one is under way, it is the one returned."""
    with write_transaction():
        sources = N8nSource.objects.filter(pk=source.pk)
        sources.update(next_pull_at=source.every_minutes and timezone.now() + timedelta(minutes=source.every_minutes))
        record = source.imports.first() or Import.objects.create(
            project=source.project,
            source=source,
            source_url=source.url,
            actor=clip(actor, 200),
            format="n8n_executions",
        )
        if queue and not Job.objects.filter(key=str(record.pk), status=Job.Status.RUNNING).exists():
            enqueue("pull", key=record.pk, project=source.project)
    return record


@periodic(seconds=20)
def start_due_pulls() -> None:
    for source in N8nSource.objects.filter(next_pull_at__lte=timezone.now()).select_related("project")[:50]:
        start_pull(source, actor=SERVER)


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
            raise RetryLater(retry_in, str(failure)) from None
        error = failure
    except Refusal as refusal:
        if refusal.status == 503:
            raise
        error = refusal
    with write_transaction():
        sources = N8nSource.objects.filter(pk=record.source_id or 0)
        sources.update(pulled_at=timezone.now(), error=stored_error(error) if error else {})
        finish(record, error)
        # A schedule that found nothing would bury the other reports. Its source shows how it went.
        if record.actor == SERVER and not (record.saved or record.merged or _has_losses(record)):
            record.delete()


def _read_new(record: Import, source: N8nSource, watch: Callable[[Import], None]) -> None:
    """Oldest first, and each execution once: reading one again could bring back what was erased since."""
    api = _api(source)
    # Asked before and after the list, which leaves running ones out, so that none slips between.
    running = set(api.ids(after=source.last_id, status="running"))
    listed = set(api.ids(after=source.last_id))
    running |= set(api.ids(after=source.last_id, status="running"))
    ids = sorted({*source.unfinished_ids, *running, *listed})
    record.total = record.done + len(ids)
    timer = ProgressTimer()
    try:
        for number in ids:
            if timer.is_due():
                if not _save_position(record, source):
                    return
                watch(record)
            is_read = _read_one(record, api, number)
            others = [other for other in source.unfinished_ids if other != number]
            source.unfinished_ids = others if is_read else [*others, number][-_MAX_UNFINISHED:]
            source.last_id = max(source.last_id, number)
            record.done += 1
    finally:
        _save_position(record, source)


def _read_one(record: Import, api: N8nApi, number: int) -> bool:
    """False if the execution has yet to finish, and so must be asked for again."""
    place = Place("execution", str(number))
    try:
        execution = api.execution(number)
    except OutgoingError as error:
        if "limit" not in error.details:
            raise
        execution = None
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
        if not sources.update(last_id=source.last_id, unfinished_ids=source.unfinished_ids):
            record.source = None
        write_progress(record)
    return record.source is not None


def _has_losses(record: Import) -> bool:
    return any(entry["reason"] != NO_AGENT for entry in record.skips)


def _api(source: N8nSource) -> N8nApi:
    allow_private = source.may_be_private or may_reach_private(source.url)
    return N8nApi(source.url, decrypt(source.encrypted_key), allow_private, source.workflow_id)
