"""Row reads and writes for load and save, where building a query costs the ORM more than running it."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache
from types import NoneType
from typing import Any, TypeAlias, TypeVar, cast

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.base import ModelState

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


def among(values: Sequence[str]) -> tuple[str, list[object]]:
    """`IN (…)` and its parameters. For PostgreSQL it is one statement whatever their number, so it is planned once."""
    if _local.connection.vendor == "postgresql":
        return "= ANY(CAST(%s AS text[]))", [list(values)]
    return f"IN ({marks(values)})", list(values)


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
    values, connection = dict(zip(names, row, strict=True)), _local.connection
    for name, column, convert in converters:
        if values[name] is not None:
            values[name] = convert(values[name], column, connection)
    found = _instance(model, values)
    found._state.adding, found._state.db = False, DEFAULT_DB_ALIAS
    return found


def new(model: type[M], **values: object) -> M:
    """`model(**values)`, which would look each column up. A link is given by its id, as in `thread_id`."""
    fixed, made = _defaults(model)
    return _instance(model, {**fixed, **{name: make() for name, make in made.items()}, **values})


def link(row: models.Model, **parents: models.Model | None) -> None:
    """`row.name = parent` for each, which would also ask the router whether the two may be related."""
    for name, parent in parents.items():
        vars(row)[f"{name}_id"] = parent and parent.pk
        row._state.fields_cache[name] = parent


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


def insert_with_extension(row: models.Model, extension: models.Model) -> None:
    """Insert a row, and one of another table whose first column, its primary key, is the first row's id."""
    if _local.connection.vendor != "postgresql":
        insert(row)
        extension.pk = row.pk
        insert(extension)
        return
    head, places, returning, writers = _inserter(type(row))
    its_head, its_places, _, its_writers = _inserter(type(extension))
    its_places = its_places.replace("%s", "(SELECT id FROM inserted)", 1)
    [(pk,)] = rows(
        f"WITH inserted AS ({head}{places}{returning}), extension AS ({its_head}{its_places}) SELECT id FROM inserted",
        _stored(row, writers) + _stored(extension, its_writers[1:]),
    )
    for inserted in (row, extension):
        inserted.pk, inserted._state.adding, inserted._state.db = pk, False, DEFAULT_DB_ALIAS


def update(row: models.Model, *names: str) -> None:
    """Write the named fields of a row, or all of them."""
    query, writers = _updater(type(row), names)
    rows(query, _stored(row, writers))


def update_changed(row: models.Model, before: Mapping[str, object]) -> None:
    """Write what differs from `before`, an earlier copy of `vars(row)`. An index on the rest is left alone."""
    now = vars(row)
    if changed := [name for name in _reader(type(row))[0] if now[name] != before[name]]:
        update(row, *changed)


def _instance(model: type[M], values: dict[str, object]) -> M:
    """As unpickling makes one."""
    row = model.__new__(model)
    row.__dict__ = values
    row._state = ModelState()
    return row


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
def _reader(model: type[models.Model]) -> tuple[list[str], list[tuple[str, Any, Callable[..., Any]]]]:
    connection, meta = _local.connection, model._meta
    found = {field.attname: field.get_col(meta.db_table) for field in meta.concrete_fields}
    return list(found), [
        (name, column, convert)
        for name, column in found.items()
        for convert in (*connection.ops.get_db_converters(column), *column.get_db_converters(connection))
    ]


@cache
def _defaults(model: type[models.Model]) -> tuple[dict[str, object], dict[str, Callable[[], object]]]:
    fields = model._meta.concrete_fields
    made = {field.attname: field.default for field in fields if field.has_default() and callable(field.default)}
    return {field.attname: None if field.attname in made else field.get_default() for field in fields}, made
