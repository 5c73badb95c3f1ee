"""The one way to open a write transaction."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.db import InterfaceError, OperationalError, connection, transaction

from memory.engine.errors import Refusal

STORAGE_ERRORS = (OperationalError, InterfaceError)
_LOCK_WAIT_SECONDS = 10
# SQLite has one writer. Queueing here is much fairer than its own sleep-and-retry.
_sqlite_writer = threading.RLock()


def storage_unavailable() -> Refusal:
    return Refusal(
        "The database is busy, full or unreachable, so nothing was stored. Try again in a moment.",
        code="storage_unavailable",
        status=503,
        retry_after=2,
    )


@contextmanager
def write_transaction() -> Iterator[None]:
    """Commits on leaving. Never hold one across a network call."""
    with sqlite_writer() if connection.vendor == "sqlite" else nullcontext():
        try:
            with transaction.atomic():
                yield
        except STORAGE_ERRORS as error:
            raise storage_unavailable() from error


@contextmanager
def sqlite_writer() -> Iterator[None]:
    if not _sqlite_writer.acquire(timeout=_LOCK_WAIT_SECONDS):
        raise storage_unavailable()
    try:
        yield
    finally:
        _sqlite_writer.release()
