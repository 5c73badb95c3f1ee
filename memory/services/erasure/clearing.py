"""Getting deleted text out of the database's files, in steps short enough that loads and saves go on."""

from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import connection

from memory.engine.errors import Refusal
from memory.models.customer_text import CUSTOMER_TEXT
from memory.models.jobs import Job
from memory.services.erasure.deleting import let_turns_pass
from memory.services.erasure.page_gaps import StoreFile
from memory.services.jobs.queue import enqueue, handler
from memory.services.store.fulltext import purge_deleted_terms
from memory.services.store.transactions import sqlite_writer
from memory.services.upkeep.backups import replace_backups
from tembory_admin.encryption.driver import connect, sqlite

# Up to this size the files are cleared before an erasure replies.
AT_ONCE_BYTES = 64 * 1024**2
# A clearing reads the whole file, so one serves all the erasures of a few seconds, or all the expiries of an hour.
_AFTER_ERASURE_SECONDS = 5
_AFTER_RETENTION_SECONDS = 3600
_READER_WAIT_SECONDS = 0.2


def queue_clearing(*, after_erasure: bool) -> None:
    delay = _AFTER_ERASURE_SECONDS if after_erasure else _AFTER_RETENTION_SECONDS
    enqueue("compact", key="erasure" if after_erasure else "retention", delay=delay)


def clear_files_if_small() -> bool:
    """Says whether it did. If not, the job that every erasure queues does."""
    if connection.vendor != "sqlite" or connection.in_atomic_block or _path().stat().st_size > AT_ONCE_BYTES:
        return False
    with suppress(Refusal):
        clear_files()
        return True
    return False


@handler("compact")
def clear_in_background(job: Job) -> None:
    # Neither database can do this inside a transaction.
    if not connection.in_atomic_block:
        clear_files()
    if job.key == "erasure":
        replace_backups()


def clear_files() -> None:
    if connection.vendor != "sqlite":
        # It frees the dead rows and index entries, and renews the planner's statistics, which hold sample values.
        with connection.cursor() as cursor:
            cursor.execute(f"VACUUM (ANALYZE) {', '.join(model._meta.db_table for model in CUSTOMER_TEXT)}")
        return
    purge_deleted_terms()
    try:
        # A connection of its own, which caches no page that it could write back.
        with connect(_path(), wait_seconds=_READER_WAIT_SECONDS) as own:
            _empty_log(own)
            # Twice, since a save may move a page from the part that is still to be read to the part that is done.
            # An encrypted page cannot be changed in place, and its stray bytes cannot be read without the key.
            for _ in range(0 if settings.STORE_KEY else 2):
                _zero_gaps(own)
            _empty_log(own)
    except sqlite.OperationalError as error:
        raise _busy() from error


def shrink_file() -> None:
    """Gives the space of deleted rows back to the disk. Saves wait meanwhile."""
    if connection.vendor != "sqlite":
        raise Refusal("This server uses PostgreSQL. Run VACUUM FULL there.")
    with sqlite_writer(), connection.cursor() as cursor:
        cursor.execute("VACUUM")
    clear_files()


def _zero_gaps(own: sqlite.Connection) -> None:
    file = StoreFile(_path())
    for pages in file.pages_with_stray_bytes():
        with sqlite_writer():
            own.execute("BEGIN IMMEDIATE")
            try:
                # With the write lock held and the log all copied back, nobody else can write to the file.
                with connection.cursor() as cursor:
                    is_busy, logged, copied = cursor.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
                if is_busy or logged != copied:
                    raise _busy()
                file.zero_gaps(pages)
                # A commit, even of no change, makes every other connection drop the pages that it has cached.
                own.execute(f"PRAGMA user_version={own.execute('PRAGMA user_version').fetchone()[0]}")
            finally:
                own.commit()
        let_turns_pass()


def _empty_log(own: sqlite.Connection) -> None:
    """The write-ahead log holds earlier versions of pages. Most of it is copied back before saves are held up."""
    own.execute("PRAGMA wal_checkpoint(PASSIVE)")
    with sqlite_writer():
        if own.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise _busy()


def _busy() -> Refusal:
    return Refusal("Another program is reading the store. Try again.", code="busy", status=503, retry_after=5)


def _path() -> Path:
    return Path(connection.settings_dict["NAME"])
