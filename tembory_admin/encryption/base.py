"""Django's SQLite backend, on SQLCipher's driver."""

import sqlite3
from typing import Any

from django.conf import settings
from django.db.backends.sqlite3 import base
from django.db.backends.sqlite3._functions import register  # type: ignore[import-untyped]

from tembory_admin.encryption.driver import key_literal, sqlite

# Django has told Python's own driver how to read and write its types.
for name, converter in sqlite3.converters.items():
    sqlite.register_converter(name, converter)
for (kind, _), adapter in sqlite3.adapters.items():
    sqlite.register_adapter(kind, adapter)


class _Cursor(sqlite.Cursor):
    """Takes Django's `%s` placeholders, as its own cursor does."""

    convert_query = base.SQLiteCursorWrapper.convert_query  # type: ignore[attr-defined]

    def execute(self, query: str, params: Any = None) -> Any:
        if params is None:
            return super().execute(query)
        names = list(params) if isinstance(params, dict) else None
        return super().execute(self.convert_query(query, param_names=names), params)

    def executemany(self, query: str, rows: Any) -> Any:
        return super().executemany(self.convert_query(query), rows)


class DatabaseWrapper(base.DatabaseWrapper):
    Database = sqlite
    init_commands: list[str]

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        opened = sqlite.connect(**conn_params)
        opened.execute(f"PRAGMA key={key_literal(settings.STORE_KEY)}")
        register(opened)
        # What SQLite sorts on disk would not be encrypted.
        for command in ("PRAGMA foreign_keys=ON", "PRAGMA temp_store=MEMORY", *self.init_commands):
            opened.execute(command)
        return opened

    def create_cursor(self, name: str | None = None) -> Any:
        return self.connection.cursor(factory=_Cursor)
