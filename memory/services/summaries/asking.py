"""Asking the model from a job: again after a bad answer, and later after a failure."""

import time

import msgspec
from django.conf import settings

from memory.engine.summaries.assignments import Assignment, Attempt, answered, may_ask_again, next_messages
from memory.engine.summaries.prompts import schema_of
from memory.models.jobs import Job
from memory.providers.chat import complete
from memory.providers.endpoint import Endpoint, Rejection
from memory.providers.http import OutgoingError
from memory.services.jobs.queue import RetryLater, report_progress
from memory.services.projects.endpoints import Purpose, endpoint_for
from memory.services.threads.locking import lock_thread_of

MAX_FAILED_CALLS = 4


def ask_model(job: Job, assignment: Assignment) -> tuple[list[Attempt], str]:
    """Every attempt of this job, and the model's name. Raises RetryLater while a failure may still pass."""
    assert job.project_id is not None
    failures = failed_calls(job)
    attempts, name, started = list(failures), "", time.monotonic()
    try:
        if endpoint := endpoint_for(job.project_id, Purpose.SUMMARIES):
            name = endpoint.model
            while may_ask_again(attempts):
                started = time.monotonic()
                attempts.append(_ask(endpoint, assignment, attempts))
    except OutgoingError as error:
        failure = Attempt(error=error.message, details=error.details, ms=_ms_since(started))
        attempts.append(failure)
        if error.retryable and len(failures) + 1 < MAX_FAILED_CALLS:
            _note_failure(job, assignment, [*failures, failure])
            pause = max(2 ** len(failures), error.retry_after if isinstance(error, Rejection) else 0)
            raise RetryLater(pause, failure.error_text) from None
    return attempts, name


def failed_calls(job: Job) -> list[Attempt]:
    return msgspec.convert(job.progress.get("failures", []), list[Attempt])


def _ask(endpoint: Endpoint, assignment: Assignment, attempts: list[Attempt]) -> Attempt:
    started = time.monotonic()
    answer = complete(
        endpoint,
        next_messages(assignment, attempts),
        schema=schema_of(assignment.kind),
        max_tokens=max(assignment.limit // 2, 600),
        timeout=settings.SLM_TIMEOUT_SECONDS,
    )
    return answered(
        assignment,
        answer.text,
        input_tokens=answer.input_tokens,
        output_tokens=answer.output_tokens,
        ms=_ms_since(started),
    )


def _note_failure(job: Job, assignment: Assignment, failures: list[Attempt]) -> None:
    with lock_thread_of(job) as writer:
        report_progress(job, failures=msgspec.to_builtins(failures))
        if assignment.kind == "active":
            writer.thread.summary_error = failures[-1].error_text


def _ms_since(started: float) -> int:
    return round((time.monotonic() - started) * 1000)
