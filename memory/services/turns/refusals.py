"""Keeps a record of loads and saves that were turned away, so that a failed save is never hidden."""

import contextlib

from django.db.models import Count
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.privacy import redact
from memory.engine.requests.names import read_plain_id, read_thread_name
from memory.engine.requests.readers import read_uuid
from memory.engine.values import JsonObject, clean_text, clip, compact
from memory.models.executions import SaveStatus
from memory.models.keys import ApiKey
from memory.models.refusals import RefusedRequest
from memory.services.jobs.queue import periodic
from memory.services.store.transactions import write_transaction
from memory.services.threads import matching
from memory.services.threads.locking import find_thread, lock_thread_by_id

BODY_CHARS = 4000
KEPT_PER_PROJECT = 1000


def record_refusal(*, key: ApiKey, route: str, refusal: Refusal, raw: bytes, body: JsonObject) -> None:
    """`body` is what could be read of `raw`, which may be nothing."""
    if body:
        copy = compact(redact(body) if key.project.redact_secrets else body)
    else:
        copy = clean_text(raw[: BODY_CHARS * 4].decode(errors="replace"))
        copy = redact(copy) if key.project.redact_secrets else copy
    with write_transaction():
        RefusedRequest.objects.create(
            project=key.project,
            route=route,
            key_name=key.name,
            status=refusal.status,
            code=refusal.code,
            field=clean_text(refusal.field or ""),
            detail=clean_text(refusal.detail),
            thread_external_id=_readable_id(body, "threadId"),
            contact_external_id=_readable_id(body, "contactId"),
            body=clip(copy, BODY_CHARS),
        )
    # Another person's save says nothing about this thread's own turns.
    if route == "save" and refusal.code != "shared_thread" and refusal.status != 403:
        with contextlib.suppress(Refusal):
            _mark_thread(key, clean_text(refusal.detail), body)


@periodic(seconds=300)
def trim_refusals() -> None:
    crowded = RefusedRequest.objects.values("project").annotate(rows=Count("pk")).filter(rows__gt=KEPT_PER_PROJECT)
    for project_pk in crowded.values_list("project", flat=True):
        newest_first = RefusedRequest.objects.filter(project=project_pk).order_by("-at", "-pk")
        while ids := list(newest_first.values_list("pk", flat=True)[KEPT_PER_PROJECT : KEPT_PER_PROJECT + 500]):
            with write_transaction():
                RefusedRequest.objects.filter(pk__in=ids).delete()


def _mark_thread(key: ApiKey, detail: str, body: JsonObject) -> None:
    """Tells the next load, and the dashboard, that a turn is missing from this thread."""
    found = find_thread(key.project, read_thread_name(body))
    if found is None:
        return
    wanted, run_id = read_uuid(body.get("id")), _readable_id(body, "runId")
    with lock_thread_by_id(found.pk) as writer:
        for execution in matching.unsaved(writer.thread, 20):
            recent = matching.is_recent(execution, timezone.now())
            same_run = not (run_id and execution.run_id) or run_id == execution.run_id
            if execution.public_id == wanted or (wanted is None and recent and same_run):
                writer.update_turn(execution, save_status=SaveStatus.REFUSED, save_error=detail)
                return
        writer.thread.refusal = detail


def _readable_id(body: JsonObject, field: str) -> str:
    try:
        return read_plain_id(body, field)
    except Refusal:
        return ""
