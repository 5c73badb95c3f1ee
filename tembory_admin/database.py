"""Work on a database as a whole, which the ORM cannot say: setting up sessions, locking, checking and copying."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakSet

from django.conf import settings
from django.core.management import CommandError
from django.core.management.color import no_style
from django.db import connection, models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

from tembory_admin.encryption.converting import drop_leftovers
from tembory_admin.encryption.driver import connect, sqlite

_ADVISORY_LOCK = int.from_bytes(b"tembory")
# PostgreSQL reuses a prepared plan, even one made while the tables were nearly empty. These keep it on the indexes.
_PREFER_INDEXES = "SET enable_seqscan=off; SET random_page_cost=1.1; SET jit=off"
# SQLite's result codes.
_BUSY, _LOCKED = 5, 6
_set_up: WeakSet[Any] = WeakSet()


@receiver(connection_created)
def set_up_session(connection: BaseDatabaseWrapper, **_: object) -> None:
    """Leaves nothing in a session that a pooler may lend to others: no setting, prepared statement or cursor."""
    session = connection.connection
    # The signal comes each time that our own pool lends a connection.
    if connection.vendor != "postgresql" or session in _set_up:
        return
    # A pooler greets its clients with a made-up process id.
    if session.execute("SELECT pg_backend_pid()").fetchone() == (session.info.backend_pid,):
        session.prepare_threshold = 2
        session.execute(_PREFER_INDEXES, prepare=False)
    else:
        connection.settings_dict["DISABLE_SERVER_SIDE_CURSORS"] = True
    _set_up.add(session)


def withhold_tables_from(roles: Sequence[str]) -> None:
    """Takes away whatever rights these roles, if they exist, were given to our tables by default."""
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT DISTINCT format('REVOKE ALL ON %%I FROM %%I', table_name, grantee) "
            "FROM information_schema.table_privileges "
            "WHERE table_schema=current_schema() AND grantee=ANY(%s) AND table_name=ANY(%s)",
            [list(roles), [*connection.introspection.django_table_names(), "django_migrations"]],
        )
        for (statement,) in cursor.fetchall():
            cursor.execute(statement)


@contextmanager
def migration_lock() -> Iterator[None]:
    """Processes that start together take turns. The lock dies with its holder."""
    if connection.vendor == "sqlite":
        # An empty SQLite file is a lock that works on every system.
        path = settings.DATA_DIR / "setup.lock"
        path.touch(mode=0o600)
        with connect(path, wait_seconds=3600, key="") as lock:
            lock.executescript("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE")
            drop_leftovers()
            yield
        return
    driver = connection.Database  # type: ignore[attr-defined]
    try:
        # Without the pool, which would report a timeout in place of the cause.
        own = driver.connect(**connection.get_connection_params())
    except driver.Error as error:
        raise CommandError(f"The database in TEMBORY_DATABASE_URL cannot be used: {error}") from None
    # The lock belongs to a transaction, because a pooler may lend the session to another client between two.
    with own:
        own.execute("SELECT pg_advisory_xact_lock(%s)", [_ADVISORY_LOCK])
        yield


def applied_migrations(path: Path) -> set[tuple[str, str]]:
    with connect(path) as file:
        return set(file.execute("SELECT app, name FROM django_migrations"))


def is_empty(path: Path) -> bool:
    """Whether an SQLite store, of any version, has no project and no account."""
    with connect(path) as file:
        has_tables = file.execute("SELECT 1 FROM sqlite_master WHERE name='memory_project'").fetchone()
        anything = "SELECT 1 FROM memory_project UNION ALL SELECT 1 FROM auth_user"
        return not has_tables or not file.execute(anything).fetchone()


def check_pages(path: Path) -> None:
    with connect(path) as file:
        if file.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite.DatabaseError("damaged")


def copy_file(source: Path, target: Path) -> None:
    """In one transaction on each side."""

    def give_up_when_locked(status: int, _remaining: int, _total: int) -> None:
        # Python would otherwise wait for ever.
        if status in (_BUSY, _LOCKED):
            raise sqlite.OperationalError("another program holds the database")

    with connect(source) as reader, connect(target) as writer:
        reader.backup(writer, progress=give_up_when_locked)


def copy_into_postgresql(path: Path, tables: Sequence[type[models.Model]], vector_field: type[Any]) -> dict[str, int]:
    """The rows copied, by table. Raises sqlite.OperationalError while another process has the file open."""
    copied = dict.fromkeys((model._meta.db_table for model in tables), 0)
    with connect(path, wait_seconds=1) as source, connection.wrap_database_errors, connection.cursor() as cursor:
        source.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE")
        cursor.execute(f"TRUNCATE {', '.join(copied)}")
        for model, table in zip(tables, copied, strict=True):
            fields = model._meta.concrete_fields
            columns = ", ".join(f'"{field.column}"' for field in fields)
            # PostgreSQL reads SQLite's text for times, ids and booleans as it is. Only vectors are stored differently.
            vectors: list[tuple[int, Any]] = [pair for pair in enumerate(fields) if isinstance(pair[1], vector_field)]
            with cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as destination:
                for row in map(list, source.execute(f"SELECT {columns} FROM {table}")):
                    for index, field in vectors:
                        row[index] = list(field.from_db_value(row[index]))
                    destination.write_row(row)
                    copied[table] += 1
        for statement in [*connection.ops.sequence_reset_sql(no_style(), tables), "ANALYZE"]:
            cursor.execute(statement)
    return copied
