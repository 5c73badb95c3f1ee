"""Encrypting and decrypting files. A whole copy takes each original's place, so a kill loses nothing."""

import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError

from tembory_admin.encryption.driver import check_key, connect, is_encrypted, key_literal, sqlite
from tembory_admin.store import DATABASE_NAME, SECRET_NAME

_SCRATCH = ".converting"


def drop_leftovers() -> None:
    """A conversion that was killed may have left plain text. Call it with the migration lock held."""
    for folder in (settings.DATA_DIR, settings.BACKUP_DIR):
        shutil.rmtree(folder / _SCRATCH, ignore_errors=True)


def convert_store(*, encrypt: bool) -> None:
    """The server's own backups go first, so an encrypted store means that all is done."""
    store, key = settings.DATA_DIR / DATABASE_NAME, settings.STORE_KEY
    if not key:
        raise CommandError("Set TEMBORY_STORE_KEY first. `openssl rand -hex 32` makes one; keep a copy elsewhere.")
    check_key(store, may_be_plain=True)
    was_encrypted = is_encrypted(store)
    with _alone_with(store, key if was_encrypted else "") as source:
        for archive in (*settings.BACKUP_DIR.glob("scheduled-*.zip"), *settings.DATA_DIR.glob("before-restore-*.zip")):
            _convert_backup(archive, encrypt=encrypt)
        if was_encrypted != encrypt:
            _replace_with_copy(source, store, key if encrypt else "")


def convert_file(path: Path, *, encrypt: bool) -> None:
    if is_encrypted(path) != encrypt:
        with _alone_with(path, "" if encrypt else settings.STORE_KEY) as source:
            _replace_with_copy(source, path, settings.STORE_KEY if encrypt else "")


@contextmanager
def _alone_with(path: Path, key: str) -> Iterator[sqlite.Connection]:
    try:
        with connect(path, wait_seconds=1, key=key) as source:
            # This folds the log into the file, and fails while any other process has the file open.
            source.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT; PRAGMA journal_mode=DELETE")
            yield source
    except (sqlite.Error, OSError) as error:
        advice = "Stop the server first." if "locked" in str(error) else "It is as it was."
        raise CommandError(f"{path} could not be converted: {error}. {advice}") from None


def _replace_with_copy(source: sqlite.Connection, path: Path, key: str) -> None:
    with _draft_of(path) as draft:
        source.execute(f"ATTACH DATABASE ? AS copy KEY {key_literal(key)}", [str(draft)])
        source.execute("SELECT sqlcipher_export('copy')")
        source.execute("DETACH DATABASE copy")


def _convert_backup(archive: Path, *, encrypt: bool) -> None:
    with (
        _draft_of(archive) as draft,
        zipfile.ZipFile(archive) as old,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        convert_file(copy := Path(old.extract(DATABASE_NAME, draft.parent)), encrypt=encrypt)
        new.write(copy, DATABASE_NAME)
        new.writestr(SECRET_NAME, old.read(SECRET_NAME))


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    scratch = path.parent / _SCRATCH
    scratch.mkdir(mode=0o700, exist_ok=True)
    (draft := scratch / "draft").touch(mode=0o600)
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        shutil.rmtree(scratch)
