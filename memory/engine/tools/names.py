"""Names of tools and keys, reduced to what can be compared."""

import re
from functools import lru_cache

from memory.engine.values import JsonObject, fold

_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W\d_]+")
_MAX_NAME = 200


def name_words(name: str) -> tuple[str, ...]:
    """`HTTP_Request1` is (http, request), and `criarOrçamento` is (criar, orcamento)."""
    return _split(name[:_MAX_NAME])


def plain_key(name: str) -> str:
    """`is_error`, `isError` and `Is-Error` are all `iserror`."""
    return "".join(_split(name[:_MAX_NAME]))


def plain_fields(record: JsonObject) -> JsonObject:
    return {plain_key(key): value for key, value in record.items()}


@lru_cache(maxsize=4096)
def _split(name: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(fold(_CAMEL_JOINT.sub(" ", name))))
