"""Asking the model from a job: again after a bad answer, and later after a failure."""

import time

import msgspec
from django.conf import settings

from memory.engine.summaries.assignments import Assignment, Attempt, answered, may_ask_again, next_messages
from memory.engine.summaries.prompts import schema_of
from memory.models.jobs import Job
from memory.providers.endpoint import Endpoint
from memory.providers.http import OutgoingError
from memory.providers.rejections import Rejection
from memory.services.jobs.queue import RetryLater, report_progress
from memory.services.projects.asking import ask_for_json
from memory.services.projects.endpoints import Purpose, endpoint_for
from memory.services.projects.model_failures import (
    clear_failure,
    error_of,
    latest_failure,
    record_failure,
    seconds_to_wait,
)
from memory.services.threads.locking import lock_thread_of

MAX_FAILED_CALLS = 4
# Past this many seconds, an extractive summary now is better than the model's later.
_LONGEST_WAIT = 600


def ask_model(job: Job, assignment: Assignment) -> tuple[list[Attempt], str]:
    """Every attempt of this job, and the model's name. Raises RetryLater while a failure may still pass."""
    assert job.project_id is not None
    failures = failed_calls(job)
    attempts, name, started = list(failures), "", time.monotonic()
    try:
        if endpoint := endpoint_for(job.project_id, Purpose.SUMMARIES):
            name = endpoint.model
            if not failures:
                _wait_as_told(job.project_id, endpoint)
            while may_ask_again(attempts):
                started = time.monotonic()
                attempts.append(_ask(job, job.project_id, endpoint, assignment, attempts))
    except OutgoingError as error:
        failure = Attempt(error=error.message, details=error.details, ms=_ms_since(started))
        attempts.append(failure)
        if error.retryable and error.retry_after <= _LONGEST_WAIT and len(failures) + 1 < MAX_FAILED_CALLS:
            _note_failure(job, assignment, [*failures, failure])
            pause = max(2 ** len(failures), error.retry_after)
            raise RetryLater(pause, failure.error_text) from None
    return attempts, name


def failed_calls(job: Job) -> list[Attempt]:
    return msgspec.convert(job.progress.get("failures", []), list[Attempt])


def _wait_as_told(project_pk: int, endpoint: Endpoint) -> None:
    """A Retry-After that one summary got holds for the project's others too."""
    failure = latest_failure(project_pk, Purpose.SUMMARIES, endpoint)
    if failure and (seconds := seconds_to_wait(failure)):
        error = error_of(failure)
        raise error if seconds > _LONGEST_WAIT else RetryLater(seconds, str(error))


def _ask(job: Job, project_pk: int, endpoint: Endpoint, assignment: Assignment, attempts: list[Attempt]) -> Attempt:
    started = time.monotonic()
    try:
        answer = ask_for_json(
            endpoint,
            next_messages(assignment, attempts),
            schema=schema_of(assignment.kind),
            max_tokens=max(assignment.limit // 2, 600),
            timeout=settings.SLM_TIMEOUT_SECONDS,
            job=job,
        )
    except OutgoingError as error:
        _record(project_pk, endpoint, error)
        raise
    clear_failure(project_pk=project_pk, purpose=Purpose.SUMMARIES, endpoint=endpoint)
    return answered(
        assignment,
        answer.text,
        input_tokens=answer.input_tokens,
        output_tokens=answer.output_tokens,
        ms=_ms_since(started),
    )


def _record(project_pk: int, endpoint: Endpoint, error: OutgoingError) -> None:
    """A complaint about one request may quote the customer, so its words stay with the thread."""
    if "said" in error.details and (not isinstance(error, Rejection) or error.is_about_the_request):
        shown = OutgoingError(error.message, error.retryable, **{**error.details, "said": ""})
    else:
        shown = error
    wait = error.retry_after if error.retryable else 0
    record_failure(project_pk=project_pk, purpose=Purpose.SUMMARIES, endpoint=endpoint, error=shown, wait=wait)


def _note_failure(job: Job, assignment: Assignment, failures: list[Attempt]) -> None:
    with lock_thread_of(job) as writer:
        report_progress(job, failures=msgspec.to_builtins(failures))
        if assignment.kind == "active":
            writer.thread.summary_error = failures[-1].error_text


def _ms_since(started: float) -> int:
    return round((time.monotonic() - started) * 1000)
