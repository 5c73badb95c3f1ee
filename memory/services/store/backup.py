"""Backup and restore of the embedded store: a ZIP archive of the SQLite file and the server's secret."""

import os
import shutil
import tempfile
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.services.store.files import replacing
from tembory_admin import database
from tembory_admin.encryption.converting import convert_file
from tembory_admin.encryption.driver import check_key, sqlite
from tembory_admin.store import DATABASE_NAME, SECRET_NAME


@dataclass(frozen=True, slots=True)
class Restored:
    # Where what the restore replaced was put, if there was anything.
    previous: Path | None
    secret_changed: bool


def back_up(target: Path) -> None:
    """The copy is made in one read transaction, so it is consistent and writers do not wait for it."""
    live = _live_database()
    with replacing(target) as file, tempfile.TemporaryDirectory(dir=target.parent, prefix=".tembory-") as scratch:
        copy = Path(scratch, DATABASE_NAME)
        try:
            database.copy_file(live, copy)
        except sqlite.Error as error:
            raise Refusal(f"The store could not be copied to {target.parent}: {error}.") from None
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(copy, DATABASE_NAME)
            archive.writestr(SECRET_NAME, settings.SECRET_KEY)


def store_bytes() -> int:
    return _live_database().stat().st_size


def is_store_empty() -> bool:
    return database.is_empty(_live_database())


def restore(source: Path) -> Restored:
    """Nothing is touched until the backup is checked and migrated. The copy is one transaction, so a server may run."""
    live = _live_database()
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as scratch:
        copy = Path(scratch, DATABASE_NAME)
        secret = _unpack(source, copy)
        _migrate(copy)
        previous = _set_aside(live)
        try:
            database.copy_file(copy, live)
        except sqlite.Error as error:
            raise Refusal(f"The store could not be written, and is as it was: {error}.") from None
    with replacing(settings.DATA_DIR / SECRET_NAME, in_store=True) as file:
        file.write(secret.encode())
    return Restored(previous, secret_changed=secret != settings.SECRET_KEY)


def _live_database() -> Path:
    if connection.vendor != "sqlite":
        raise Refusal("This server uses PostgreSQL. Use pg_dump and pg_restore, as docs/backup.md describes.")
    return Path(connection.settings_dict["NAME"])


def _unpack(source: Path, copy: Path) -> str:
    """Writes the archive's database to `copy`, checks it, and returns the secret."""
    try:
        with zipfile.ZipFile(source) as archive, archive.open(DATABASE_NAME) as packed, copy.open("wb") as file:
            shutil.copyfileobj(packed, file)
            secret = archive.read(SECRET_NAME).decode()
        check_key(copy, may_be_plain=True)
        if settings.STORE_KEY:
            convert_file(copy, encrypt=True)
        database.check_pages(copy)
        applied = {name for name in database.applied_migrations(copy) if name[0] == "memory"}
    except OSError as error:
        raise Refusal(f"{source} cannot be restored: {error.strerror or error}.") from None
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, ValueError, RuntimeError, sqlite.Error):
        raise Refusal(f"{source} is damaged, or was not written by `tembory backup`. Nothing was changed.") from None
    if applied - set(MigrationLoader(None).graph.nodes):
        raise Refusal(f"{source} was written by a newer version of Tembory Admin. Upgrade this one first.")
    return secret


def _migrate(copy: Path) -> None:
    """Migrations may use the default connection, so that is the one pointed at the copy."""
    live = connection.settings_dict["NAME"]
    connection.close()
    connection.settings_dict["NAME"] = copy
    try:
        call_command("migrate", interactive=False, verbosity=0)
    except DatabaseError as error:
        raise Refusal(f"The backup could not be migrated to this version: {error}. Nothing was changed.") from None
    finally:
        connection.close()
        connection.settings_dict["NAME"] = live


def _set_aside(live: Path) -> Path | None:
    """Keeps what is about to be replaced: as a backup, or as it is when it is too damaged for one."""
    kept: Path = settings.DATA_DIR / f"before-restore-{timezone.now():%Y%m%d-%H%M%S-%f}"
    try:
        database.check_pages(live)
        if database.is_empty(live):
            return None
    except sqlite.OperationalError as error:
        raise Refusal(f"The store could not be read, and is as it was: {error}.") from None
    except sqlite.DatabaseError:
        kept.mkdir(mode=0o700)
        for path in live.parent.glob(f"{live.name}*"):
            os.replace(path, kept / path.name)
        live.touch(mode=0o600)
        return kept
    back_up(kept.with_suffix(".zip"))
    return kept.with_suffix(".zip")
