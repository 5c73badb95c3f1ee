"""Copies the whole embedded store into an empty PostgreSQL database: accounts, keys and waiting jobs too."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.apps import apps
from django.contrib.auth.models import User
from django.core.management.color import no_style
from django.db import connection, models

from memory.engine.errors import Refusal
from memory.models.projects import Project
from memory.models.search import VectorField
from memory.models.storage import sql
from memory.services.store.transactions import write_transaction

_MIGRATIONS = "SELECT app, name FROM django_migrations"


def transfer_store(source_path: Path) -> dict[str, int]:
    """The rows copied, by table. It is one transaction, and the source is left as it was."""
    if connection.vendor != "postgresql":
        raise Refusal("Set TEMBORY_DATABASE_URL to the PostgreSQL database that is to receive the store.")
    tables = [model for model in apps.get_models(include_auto_created=True) if model._meta.can_migrate(connection)]
    with _sole_reader(source_path) as source, write_transaction():
        if set(source.execute(_MIGRATIONS)) != set(sql.rows(_MIGRATIONS)):
            raise Refusal("The store is of another version. Run `tembory migrate` without TEMBORY_DATABASE_URL first.")
        if Project.objects.exists() or User.objects.exists():
            raise Refusal("The PostgreSQL database already has projects or accounts. Transfer into an empty one.")
        sql.rows(f"TRUNCATE {', '.join(model._meta.db_table for model in tables)}")
        copied = {model._meta.db_table: _copy(source, model) for model in tables}
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            sql.rows(statement)
    sql.rows("ANALYZE")
    return copied


@contextmanager
def _sole_reader(path: Path) -> Iterator[sqlite3.Connection]:
    if not path.is_file() or not path.stat().st_size:
        raise Refusal(f"There is no embedded store at {path}. Set TEMBORY_DATA_DIR to its folder.")
    with closing(sqlite3.connect(path, timeout=1, isolation_level=None)) as source:
        try:
            # In this mode the lock is refused while any other process has the file open.
            source.execute("PRAGMA locking_mode=EXCLUSIVE")
            source.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise Refusal(
                "The store is in use. Stop `tembory serve` first, or later turns would stay behind."
            ) from None
        yield source


def _copy(source: sqlite3.Connection, model: type[models.Model]) -> int:
    """PostgreSQL reads SQLite's text for times, ids and booleans as it is. Only vectors are stored differently."""
    fields, table = model._meta.concrete_fields, model._meta.db_table
    columns = ", ".join(f'"{field.column}"' for field in fields)
    vectors = [(index, field) for index, field in enumerate(fields) if isinstance(field, VectorField)]
    count = 0
    with (
        connection.wrap_database_errors,
        connection.cursor() as cursor,
        cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as destination,
    ):
        for row in map(list, source.execute(f"SELECT {columns} FROM {table}")):
            for index, field in vectors:
                row[index] = list(field.from_db_value(row[index]))
            destination.write_row(row)
            count += 1
    return count
