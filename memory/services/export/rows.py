"""A table's row as plain JSON and back. It follows the model, so a new column is exported without being named here."""

from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal, TypeVar
from uuid import UUID

import msgspec
from django.db import models

from memory.engine.requests.bodies import camel_case
from memory.engine.values import Json, JsonObject

M = TypeVar("M", bound=models.Model)
# What this server has counted, queued, cached or packed is not true of the server that reads the file.
_LOCAL_STATE = {
    "counted",
    "needs_counting",
    "is_indexed",
    "awaits_webhook",
    "summary_pending",
    "unindexed_from",
    "version",
    "packed_context",
}
_INTEGER_BITS = {"SmallIntegerField": 15, "IntegerField": 31, "BigIntegerField": 63}


def dump_row(row: models.Model, *, without: tuple[str, ...] = ()) -> JsonObject:
    """Links to other rows are left out: the record says where the row belongs."""
    return {key: getattr(row, name) for name, key in _names(type(row)).items() if name not in without}


def read_row(model: type[M], stored: Json, **links: object) -> M:
    """An unsaved row. Raises msgspec.ValidationError for a value that its column could not hold."""
    return model(**msgspec.structs.asdict(msgspec.convert(stored, _shape(model))), **links)


def copy_columns(source: M, target: M) -> None:
    for name in _names(type(source)):
        setattr(target, name, getattr(source, name))


def _columns(model: type[models.Model]) -> list["models.Field[Any, Any]"]:
    fields = model._meta.concrete_fields
    return [field for field in fields if not (field.is_relation or field.primary_key or field.name in _LOCAL_STATE)]


@cache
def _names(model: type[models.Model]) -> dict[str, str]:
    return {field.name: camel_case(field.name) for field in _columns(model)}


@cache
def _shape(model: type[models.Model]) -> type[msgspec.Struct]:
    fields: list[Any] = []
    for field in _columns(model):
        kind = _kind(field) | None if field.null else _kind(field)
        # A column that is newer than the file takes its default.
        optional = field.has_default() or field.null
        default = [msgspec.field(default_factory=field.get_default)] if optional else []
        fields.append((field.name, kind, *default))
    return msgspec.defstruct(model.__name__, fields, rename=_names(model), kw_only=True)


def _kind(field: "models.Field[Any, Any]") -> Any:
    column = field.get_internal_type()
    if bits := _INTEGER_BITS.get(column.removeprefix("Positive")):
        least = 0 if column.startswith("Positive") else -(2**bits)
        return Annotated[int, msgspec.Meta(ge=least, le=2**bits - 1)]
    if field.choices:
        return Literal[tuple(value for value, _label in field.flatchoices)]
    if column in ("CharField", "TextField"):
        return Annotated[str, msgspec.Meta(max_length=field.max_length, pattern=r"\A[^\x00]*\Z")]
    if column == "BinaryField":
        return field.default if field.default in (dict, list) else Any
    moment = Annotated[datetime, msgspec.Meta(tz=True)]
    return {"DateTimeField": moment, "UUIDField": UUID, "BooleanField": bool, "FloatField": float}[column]
