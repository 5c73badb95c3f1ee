"""Putting a turn in line for the model review. The job itself is in services/review."""

from memory.engine.review.settings import Reason, review_settings
from memory.models.executions import Execution
from memory.services.jobs.queue import enqueue

REVIEW_JOB = "review"
# A second save, such as the error workflow's, may still bring the turn's calls.
_SETTLE_SECONDS = 10


def review_if_due(execution: Execution) -> None:
    """For a turn that was just saved or rated. A review that is off costs no query."""
    stored = execution.thread.project.review
    if not stored or not execution.is_saved or not (settings := review_settings(stored)).enabled:
        return
    if execution.rating == -1:
        queue_review(execution, "rated")
    elif settings.samples(execution.public_id):
        queue_review(execution, "sampled")


def queue_review(execution: Execution, reason: Reason) -> None:
    payload = {"execution": execution.pk, "reason": reason}
    delay = _SETTLE_SECONDS if reason == "sampled" else 0
    enqueue(REVIEW_JOB, key=job_key(execution, reason), thread=execution.thread, payload=payload, delay=delay)


def job_key(execution: Execution, reason: Reason) -> str:
    return f"{execution.pk}:{reason}"
