"""Summaries that the caller's own model writes, from the server's prompt and under the server's checks."""

import uuid
from datetime import timedelta

import msgspec
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.summaries.assignments import Assignment, Attempt, answered, may_ask_again, next_messages
from memory.engine.values import JsonObject
from memory.models.projects import Project
from memory.models.summaries import Summary, SummaryRequest
from memory.services.jobs.queue import enqueue, periodic
from memory.services.store.transactions import write_transaction
from memory.services.summaries.active import SUMMARY_JOB
from memory.services.summaries.material import active_assignment, summary_settings
from memory.services.summaries.versions import CALLER, seconds_cached, store_version
from memory.services.threads.locking import lock_thread_by_id
from memory.services.threads.writer import ThreadWriter

_ANSWER_SECONDS = 90
_KEPT = timedelta(hours=6)


def request_summary(writer: ThreadWriter, overrides: JsonObject) -> JsonObject | None:
    """For a turn that has been stored. If no answer comes, a job writes an extractive summary."""
    thread = writer.thread
    payload = {"settings": overrides, "useModel": False}
    enqueue(SUMMARY_JOB, key=f"{thread.pk}:caller", thread=thread, payload=payload, delay=_ANSWER_SECONDS)
    settings = summary_settings(thread, overrides)
    assignment = None if seconds_cached(thread, settings) else active_assignment(thread, settings)
    if assignment is None:
        return None
    request = SummaryRequest.objects.create(thread=thread, assignment=assignment)
    return {"id": str(request.pk), "messages": assignment.prompt.messages}


def accept_summary(*, project: Project, request_id: uuid.UUID | None, text: str) -> JsonObject:
    """An answer that cannot be used gets a new `summaryRequest` that names its errors, at most twice."""
    if request_id is None:
        raise _no_such_request()
    requests = SummaryRequest.objects.filter(pk=request_id, thread__project=project)
    if (thread_pk := requests.values_list("thread", flat=True).first()) is None:
        raise _no_such_request()
    with lock_thread_by_id(thread_pk) as writer:
        if (request := requests.first()) is None:
            raise _no_such_request()
        if request.outcome:
            return _reply("duplicate")
        assignment = msgspec.convert(request.assignment, Assignment)
        attempts = [*msgspec.convert(request.attempts, list[Attempt]), answered(assignment, text)]
        if may_ask_again(attempts):
            requests.update(attempts=attempts)
            again = {"id": str(request.pk), "messages": next_messages(assignment, attempts)}
            return _reply("retry", attempts[-1]) | {"summaryRequest": again}
        version = store_version(writer, assignment, attempts, model=CALLER)
        status = "superseded" if version is None else "saved" if attempts[-1].is_usable else "failed"
        requests.update(outcome=status, assignment={}, attempts=[])
        return _reply(status, attempts[-1], version)


@periodic(seconds=600)
def delete_old_summary_requests() -> None:
    old = SummaryRequest.objects.filter(created_at__lt=timezone.now() - _KEPT)
    while pks := list(old.values_list("pk", flat=True)[:500]):
        with write_transaction():
            SummaryRequest.objects.filter(pk__in=pks).delete()


def _reply(status: str, attempt: Attempt | None = None, version: Summary | None = None) -> JsonObject:
    reading = attempt.reading if attempt else None
    return {
        "status": status,
        "summary": version.text if version else None,
        "source": version.source if version else None,
        "coversTurn": version.covers_turn if version else None,
        "errors": reading.errors if reading else [],
        "repairs": reading.repairs if reading else [],
        "dropped": reading.dropped if reading else [],
    }


def _no_such_request() -> Refusal:
    detail = (
        "This project has no summary request with this id. Send the id in the save's summaryRequest, within 6 hours."
    )
    return Refusal(detail, code="not_found", field="id", status=404)
