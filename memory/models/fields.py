"""Column types."""

import zlib
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from django.db import models

from memory.engine.values import Json

M = TypeVar("M", bound=models.Model)
_COMPRESS_FROM_BYTES = 200
_ZLIB_HEADER = b"x"  # No JSON text starts with it.
_encode = msgspec.json.Encoder().encode

if TYPE_CHECKING:
    _AnyField = models.Field[Any, Any]
else:
    _AnyField = models.Field


def pack(value: object) -> bytes:
    data = _encode(value)
    return zlib.compress(data, 1) if len(data) >= _COMPRESS_FROM_BYTES else data


def unpack(stored: bytes) -> bytes:
    """The JSON text of a packed column."""
    return zlib.decompress(stored) if stored[:1] == _ZLIB_HEADER else stored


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
