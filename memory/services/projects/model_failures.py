"""Why a project's model last failed, and when it may be asked again."""

import math
from datetime import timedelta

from django.utils import timezone
from django.utils.crypto import salted_hmac

from memory.models.summaries import ModelChoice, ModelFailure
from memory.providers.endpoint import Endpoint
from memory.providers.http import OutgoingError
from memory.services.store.transactions import write_transaction


def latest_failure(project_pk: int, purpose: ModelChoice.Purpose, endpoint: Endpoint) -> ModelFailure | None:
    """A failure under another address, model or key no longer counts."""
    return ModelFailure.objects.filter(project=project_pk, purpose=purpose, endpoint=_digest(endpoint)).first()


def seconds_to_wait(failure: ModelFailure | None) -> int:
    if failure is None or failure.retry_at is None:
        return 0
    return max(math.ceil((failure.retry_at - timezone.now()).total_seconds()), 0)


def error_of(failure: ModelFailure) -> OutgoingError:
    error = OutgoingError(failure.message, failure.may_pass, **failure.details)
    error.retry_after = seconds_to_wait(failure)
    return error


def record_failure(
    *, project_pk: int, purpose: ModelChoice.Purpose, endpoint: Endpoint, error: OutgoingError, wait: int
) -> None:
    fields = {
        "endpoint": _digest(endpoint),
        "message": error.message,
        "details": error.details,
        "may_pass": error.retryable,
        "at": timezone.now(),
        "retry_at": timezone.now() + timedelta(seconds=wait) if wait else None,
    }
    with write_transaction():
        ModelFailure.objects.update_or_create(fields, project_id=project_pk, purpose=purpose)


def clear_failure(*, project_pk: int, purpose: ModelChoice.Purpose, endpoint: Endpoint) -> None:
    if failure := latest_failure(project_pk, purpose, endpoint):
        with write_transaction():
            failure.delete()


def _digest(endpoint: Endpoint) -> str:
    return salted_hmac("model", f"{endpoint.url}\n{endpoint.model}\n{endpoint.key}", algorithm="sha256").hexdigest()
