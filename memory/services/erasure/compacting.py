"""Getting deleted text out of the SQLite files' bytes."""

import logging
from typing import Any, Literal

from django.db import connection

from memory.engine.errors import Refusal
from memory.models.jobs import Job
from memory.services.jobs.queue import enqueue, handler
from memory.services.store.fulltext import purge_deleted_terms
from memory.services.store.transactions import STORAGE_ERRORS, sqlite_writer, storage_unavailable

Compaction = Literal["done", "queued", "manual", "not_embedded"]
# Saves wait while the file is rewritten, so size decides when that happens.
AT_ONCE_BYTES = 64 * 1024**2
UNATTENDED_BYTES = 512 * 1024**2
_GATHER_SECONDS = 60
logger = logging.getLogger("tembory.erasure")


def compact_after_erasure() -> Compaction:
    if connection.vendor != "sqlite":
        return "not_embedded"
    (size,) = _run("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    if size <= AT_ONCE_BYTES and not connection.in_atomic_block:
        try:
            compact()
        except Refusal:
            logger.warning("The store is busy. It will be compacted in a minute.")
        else:
            return "done"
    rewrite = size <= UNATTENDED_BYTES
    enqueue("compact", key=rewrite, payload={"rewrite": rewrite}, delay=_GATHER_SECONDS)
    return "queued" if rewrite else "manual"


def compact(*, rewrite: bool = True) -> None:
    """secure_delete zeroes a deleted row, but not the copies left where SQLite moved it earlier. Only VACUUM does."""
    if connection.vendor != "sqlite":
        raise Refusal("This server uses PostgreSQL. Run VACUUM FULL there.")
    purge_deleted_terms()
    with sqlite_writer():
        try:
            if rewrite:
                _run("VACUUM")
            is_still_read, _, _ = _run("PRAGMA wal_checkpoint(TRUNCATE)")
        except STORAGE_ERRORS as error:
            raise storage_unavailable() from error
    if is_still_read:
        raise Refusal("Another program is reading the store. Try again.", code="busy", status=503, retry_after=60)


@handler("compact")
def compact_in_background(job: Job) -> None:
    # SQLite can neither vacuum nor checkpoint inside a transaction.
    if not connection.in_atomic_block:
        compact(rewrite=job.payload["rewrite"])


def _run(statement: str) -> Any:
    with connection.cursor() as cursor:
        return cursor.execute(statement).fetchone()
