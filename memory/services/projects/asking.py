"""Asking a project's model for JSON, whichever kind of service has it."""

import hashlib
import time
from collections.abc import Sequence

from memory.engine.values import JsonObject, compact, gettext_noop
from memory.models.jobs import Job
from memory.providers import tess
from memory.providers.chat import Completion, complete
from memory.providers.endpoint import Endpoint
from memory.providers.http import OutgoingError
from memory.services.jobs.queue import RetryLater, report_progress
from memory.services.projects.connections import Kind, noting_outcome

_POLL_SECONDS = 3
_LONGEST_RUN_SECONDS = 900
_TOO_SLOW = gettext_noop("The Tess agent did not finish in time.")


def ask_for_json(
    endpoint: Endpoint,
    messages: Sequence[JsonObject],
    *,
    schema: JsonObject,
    max_tokens: int,
    timeout: float,
    job: Job | None = None,
) -> Completion:
    """While a Tess agent runs, this raises RetryLater. The job's next run asks the same, and is given that run."""
    if not endpoint.workspace:
        return complete(endpoint, messages, schema=schema, max_tokens=max_tokens, timeout=timeout)
    if job is None:
        if (output := tess.start(endpoint, messages, schema, wait=True).output) is None:
            raise OutgoingError(_TOO_SLOW)
        return Completion(output)
    # Each run's id, its conversation and its start. The words stay with Tess.
    runs, key = dict(job.progress.get("tess", {})), _digest(messages)
    try:
        with noting_outcome(job.project_id or 0, Kind.TESS):
            if key in runs:
                run = tess.poll(endpoint, runs[key][0])
            else:
                # A request to mend an answer is the first prompt, that answer and the complaint.
                run = tess.start(endpoint, messages, schema, root_id=runs.get(_digest(messages[:-2]), [None, None])[1])
                report_progress(job, tess=(runs := runs | {key: [run.id, run.root_id, time.time()]}))
            if run.output is None and time.time() > runs[key][2] + _LONGEST_RUN_SECONDS:
                raise OutgoingError(_TOO_SLOW)
    except OutgoingError as error:
        if error.message == tess.ENDED:
            report_progress(job, tess={other: known for other, known in runs.items() if other != key})
        raise
    if run.output is None:
        raise RetryLater(_POLL_SECONDS)
    return Completion(run.output)


def is_under_way(job: Job, messages: Sequence[JsonObject]) -> bool:
    return _digest(messages) in job.progress.get("tess", {})


def _digest(messages: Sequence[JsonObject]) -> str:
    return hashlib.sha256(compact(list(messages)).encode()).hexdigest()[:16]
