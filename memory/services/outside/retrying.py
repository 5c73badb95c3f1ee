"""A job's call to an outside memory: its outcome is noted, and a failure that may pass is tried again."""

from collections.abc import Iterator
from contextlib import contextmanager

from memory.engine.errors import Refusal
from memory.engine.values import gettext_noop
from memory.models.connections import Connection
from memory.models.jobs import Job
from memory.providers.http import OutgoingError
from memory.services.jobs.queue import RetryLater, enqueue
from memory.services.projects.audit import SERVER, Area, audit
from memory.services.projects.connections import noting_outcome
from memory.services.store.transactions import write_transaction

# With pauses that double up to the longest, this is about half a day.
_ATTEMPTS = 55
_LONGEST_PAUSE = 900


@contextmanager
def retrying(job: Job, kind: str, *, for_ever: bool = False) -> Iterator[None]:
    try:
        with noting_outcome(job.project_id or 0, kind):
            yield
    except OutgoingError as error:
        if for_ever or (error.retryable and job.attempts < _ATTEMPTS):
            raise RetryLater(
                max(min(2 ** min(job.attempts, 10), _LONGEST_PAUSE), error.retry_after), str(error)
            ) from None
        raise Refusal(str(error)) from None


def finish_forgetting(job: Job, connection: Connection | None) -> None:
    """The job's row holds the person's ids, so it goes as soon as it is done."""
    done = gettext_noop("Deleted an erased person's memory at %(url)s")
    given_up = gettext_noop("Could not delete an erased person's outside memory, because its connection was removed")
    with write_transaction():
        Job.objects.filter(pk=job.pk).delete()
        audit(job.project, SERVER, Area.ERASURE, done if connection else given_up, url=connection and connection.url)
        enqueue("compact", key="erasure", delay=5)
