"""Row reads and writes for load and save, where building a query costs the ORM more than running it.

A turn runs over twenty queries. Everything else uses the ORM, and import-linter lists the modules that may use this.
"""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache
from types import NoneType
from typing import Any, TypeAlias, TypeVar, cast

from django.db import DEFAULT_DB_ALIAS, connections, models

M = TypeVar("M", bound=models.Model)
_Field: TypeAlias = "models.Field[Any, Any]"
# A column's attribute, the types that need no preparing, and what prepares the others.
_Writer: TypeAlias = tuple[str, tuple[type, ...], Callable[..., object]]
_ROWS_PER_INSERT = 500
_FEW_PARAMS = 200
# The values that each kind of field would hand to the driver unchanged.
_AS_THEY_ARE: dict[type, tuple[type, ...]] = {
    models.CharField: (str,),
    models.TextField: (str,),
    models.BooleanField: (bool,),
    models.BinaryField: (bytes,),
    models.DateTimeField: (NoneType,),
    **dict.fromkeys(
        [models.ForeignKey, models.PositiveIntegerField, models.PositiveBigIntegerField, models.SmallIntegerField],
        (int, NoneType),
    ),
}


class _Local(threading.local):
    """Django's own lookup of a thread's connection first asks whether an event loop is running."""

    def __init__(self) -> None:
        self.connection = connections[DEFAULT_DB_ALIAS]


_local = _Local()


def rows(query: str, params: Sequence[object] = ()) -> list[tuple[Any, ...]]:
    """Runs a query whose parameters are each marked `%s`."""
    connection = _local.connection
    if connection.queries_logged or connection.execute_wrappers:
        with connection.cursor() as cursor:
            cursor.execute(query, tuple(params))  # type: ignore[arg-type]
            return cursor.fetchall() if cursor.description else []
    # Straight to the driver. Django's cursor would write the values into the text, for PostgreSQL to plan anew.
    if connection.connection is None:
        connection.ensure_connection()
    connection.validate_no_broken_transaction()
    with connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            return list(connection.connection.execute(query.replace("%s", "?"), params))
        with connection.Database.RawCursor(connection.connection) as raw:  # type: ignore[attr-defined]
            raw.execute((_numbered if len(params) > _FEW_PARAMS else _numbered_once)(query), params, binary=True)
            return [] if raw.rownumber is None else list(raw.fetchall())


def _numbered(query: str) -> str:
    first, *rest = query.split("%s")
    return "".join([first, *(f"${number}{text}" for number, text in enumerate(rest, 1))])


_numbered_once = lru_cache(maxsize=256)(_numbered)


def marks(values: Sequence[object]) -> str:
    return ",".join(["%s"] * len(values))


def aware(moment: datetime | str) -> datetime:
    """SQLite hands back times without their zone."""
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def stored(model: type[models.Model], name: str, value: object) -> object:
    """A value as that field's column holds it."""
    field = cast(_Field, model._meta.get_field(name))
    return field.get_db_prep_save(value, _local.connection)


def select(model: type[M], clause: str, params: Sequence[object], *, lock: bool = False) -> list[M]:
    """The rows of `SELECT * FROM model WHERE clause`."""
    suffix = " FOR NO KEY UPDATE" if lock and _local.connection.features.has_select_for_no_key_update else ""
    query = f"SELECT {columns(model)} FROM {model._meta.db_table} WHERE {clause}{suffix}"
    return [from_row(model, row) for row in rows(query, params)]


@cache
def columns(model: type[models.Model], alias: str = "") -> str:
    """What to select for `from_row`."""
    prefix = f"{alias}." if alias else ""
    return ",".join(f'{prefix}"{field.column}"' for field in model._meta.concrete_fields)


def from_row(model: type[M], row: Sequence[object]) -> M:
    names, converters = _reader(model)
    values, connection = list(row), _local.connection
    for position, column, convert in converters:
        if values[position] is not None:
            values[position] = convert(values[position], column, connection)
    return model.from_db(DEFAULT_DB_ALIAS, names, values)


def insert(*objects: models.Model) -> None:
    """Insert rows of one model and give them their ids."""
    for start in range(0, len(objects), _ROWS_PER_INSERT):
        batch = objects[start : start + _ROWS_PER_INSERT]
        head, places, tail, writers = _inserter(type(batch[0]))
        query = f"{head}{','.join([places] * len(batch))}{tail}"
        ids = sorted(rows(query, [value for row in batch for value in _stored(row, writers)]))
        for index, row in enumerate(batch):
            row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
            if ids:
                row.pk = ids[index][0]


def update(row: models.Model, *names: str) -> None:
    """Write the named fields of a row, or all of them."""
    query, writers = _updater(type(row), names)
    rows(query, _stored(row, writers))


def update_changed(row: models.Model, before: Mapping[str, object]) -> None:
    """Write what differs from `before`, an earlier copy of `vars(row)`. An index on the rest is left alone."""
    now = vars(row)
    if changed := [name for name in _reader(type(row))[0] if now[name] != before[name]]:
        update(row, *changed)


def _stored(row: models.Model, writers: Sequence[_Writer]) -> list[object]:
    connection = _local.connection
    return [
        value if type(value := getattr(row, name)) in as_they_are else prepare(value, connection)
        for name, as_they_are, prepare in writers
    ]


def _writers(fields: Iterable[_Field]) -> list[_Writer]:
    return [(field.attname, _AS_THEY_ARE.get(type(field), ()), field.get_db_prep_save) for field in fields]


@cache
def _inserter(model: type[models.Model]) -> tuple[str, str, str, list[_Writer]]:
    meta = model._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    names = ",".join(f'"{field.column}"' for field in fields)
    returning = f' RETURNING "{meta.pk.column}"' if meta.auto_field else ""
    return f"INSERT INTO {meta.db_table} ({names}) VALUES ", f"({marks(fields)})", returning, _writers(fields)


@lru_cache(maxsize=256)
def _updater(model: type[models.Model], names: tuple[str, ...]) -> tuple[str, list[_Writer]]:
    meta = model._meta
    named = [field for field in meta.concrete_fields if not names or field.name in names or field.attname in names]
    fields = [field for field in named if not field.primary_key]
    assignments = ",".join([f'"{field.column}"=%s' for field in fields])
    return f'UPDATE {meta.db_table} SET {assignments} WHERE "{meta.pk.column}"=%s', _writers([*fields, meta.pk])


@cache
def _reader(model: type[models.Model]) -> tuple[list[str], list[tuple[int, Any, Callable[..., Any]]]]:
    connection, meta = _local.connection, model._meta
    found = {field.attname: field.get_col(meta.db_table) for field in meta.concrete_fields}
    return list(found), [
        (position, column, convert)
        for position, column in enumerate(found.values())
        for convert in (*connection.ops.get_db_converters(column), *column.get_db_converters(connection))
    ]
