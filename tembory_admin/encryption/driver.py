"""The SQLite driver that fits the store, and the key that opens it."""

import os
import zlib
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.management import CommandError

if TYPE_CHECKING:
    import sqlite3 as sqlite
else:
    _has_key = any(os.environ.get(f"TEMBORY_STORE_KEY{suffix}", "").strip() for suffix in ("", "_FILE"))
    sqlite = import_module("sqlcipher3.dbapi2" if _has_key else "sqlite3")

__all__ = ["check_key", "connect", "is_encrypted", "key_literal", "sqlite"]
_PAGE_BYTES = 4096


def key_literal(key: str) -> str:
    """A raw key, since deriving one from a passphrase would cost 400 ms at each connection."""
    return f"\"x'{key}'\"" if key else "''"


def connect(path: Path, *, wait_seconds: float = 30, key: str | None = None) -> "closing[sqlite.Connection]":
    """With the server's key, unless another is given."""
    opened = sqlite.connect(path, timeout=wait_seconds, isolation_level=None)
    if key := settings.STORE_KEY if key is None else key:
        opened.execute(f"PRAGMA key={key_literal(key)}")
        opened.execute("PRAGMA cipher_log_level=NONE")
    return closing(opened)


def is_encrypted(path: Path) -> bool:
    """An encrypted file is noise from its first byte. A damaged plain one is not.

    Closing a file drops this process's locks on it, so call this only before the store is opened.
    """
    with path.open("rb") as file:
        page = file.read(_PAGE_BYTES)
    return len(zlib.compress(page)) >= _PAGE_BYTES


def check_key(path: Path, *, may_be_plain: bool = False) -> None:
    if not is_encrypted(path):
        if settings.STORE_KEY and path.stat().st_size and not may_be_plain:
            raise CommandError(
                "TEMBORY_STORE_KEY is set, but the store is not encrypted. Run `tembory encrypt`, or unset it."
            )
        return
    if not settings.STORE_KEY:
        raise CommandError("This store or backup is encrypted. Set TEMBORY_STORE_KEY to its key. Nothing was changed.")
    try:
        # Read-only and without its log, so that a wrong key writes nothing at all.
        with closing(sqlite.connect(f"{path.as_uri()}?immutable=1", uri=True)) as file:
            file.executescript(f"PRAGMA key={key_literal(settings.STORE_KEY)}; PRAGMA cipher_log_level=NONE")
            file.execute("PRAGMA user_version")
    except sqlite.DatabaseError:
        raise CommandError("TEMBORY_STORE_KEY is not the key of this store or backup. Nothing was changed.") from None
