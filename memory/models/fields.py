"""Column types."""

from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from django.db import models

from memory.engine.values import Json
from memory.models.storage.packing import pack, unpack

M = TypeVar("M", bound=models.Model)

if TYPE_CHECKING:
    _AnyField = models.Field[Any, Any]
else:
    _AnyField = models.Field


class PackedField(_AnyField):
    """Any JSON value or frozen record, compressed when long. Unlike jsonb, it keeps the order of keys."""

    empty_strings_allowed = False

    def get_internal_type(self) -> str:
        return "BinaryField"

    def get_prep_value(self, value: object) -> bytes:
        return pack(value)

    def from_db_value(self, stored: bytes | None, *_: object) -> Json:
        return None if stored is None else msgspec.json.decode(unpack(stored))


def copied_key(to: type[M] | str) -> "models.ForeignKey[Any, Any]":
    """A copy of a parent's foreign key, kept for a compound index. The row is deleted with that parent."""
    return models.ForeignKey(to, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
