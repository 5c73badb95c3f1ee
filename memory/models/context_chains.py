"""Stored contexts. One repeats most of the one before it, so it is compressed against that one, its base.

A row with no base is whole. Before a row is changed or deleted, the rows based on it are made whole. Whoever links,
changes or deletes a row holds its thread's lock.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from django.db import models
from django.db.models.deletion import Collector

from memory.models.kept import Kept
from memory.models.storage import sql
from memory.models.storage.packing import pack, pack_against, unpack, unpack_against

# Reading one context decompresses at most this many rows.
MAX_CHAIN = 16
# A shorter context shares too little with its neighbours.
_LEAST_CHARS = 1_000
_TURNS_BACK = 5
_KEPT_TEXTS = 64
_KEPT_BYTES = 4_000_000
_CHAIN = (
    "WITH RECURSIVE chain(id, base, packed, depth) AS ("
    "SELECT execution_id, base_id, context, 0 FROM memory_load WHERE execution_id=({start}) UNION ALL "
    "SELECT execution_id, base_id, context, depth+1 FROM chain JOIN memory_load ON execution_id=base) "
    "SELECT id, packed FROM chain ORDER BY depth DESC"
)
_OF_EXECUTION = _CHAIN.format(start="%s")
_BEFORE_TURN = _CHAIN.format(
    start="SELECT id FROM memory_execution WHERE thread_id=%s AND turn<%s AND turn>=%s AND loaded_at IS NOT NULL "
    "ORDER BY turn DESC LIMIT 1"
)
_STILL_STORED = (
    "SELECT execution_id FROM memory_load "
    "WHERE execution_id=(SELECT id FROM memory_execution WHERE thread_id=%s AND turn=%s) AND context=%s"
)
_text = msgspec.json.Decoder(str).decode


class _Base(NamedTuple):
    pk: int
    text: bytes
    chain_length: int


class _Stored(NamedTuple):
    turn: int
    packed: bytes
    text: bytes
    chain_length: int


_last_stored = Kept[_Stored](_KEPT_BYTES)


def link_context(context: str, *, thread_pk: int, turn: int) -> tuple[int | None, bytes]:
    """The base and the bytes to store for a turn's context."""
    if len(context) < _LEAST_CHARS:
        return None, pack(context)
    text, base = context.encode(), _base_before(thread_pk, turn)
    if base and base.chain_length < MAX_CHAIN and len(base.text) >= _LEAST_CHARS:
        base_pk, packed, chain_length = base.pk, pack_against(text, base.text), base.chain_length + 1
    else:
        base_pk, packed, chain_length = None, pack(context), 1
    _last_stored.put(thread_pk, _Stored(turn, packed, text, chain_length), len(packed) + len(text))
    return base_pk, packed


def read_context(execution_pk: int) -> str:
    """In one statement, since a base may be made whole and deleted between two. Empty once the load is erased."""
    chain = sql.rows(_OF_EXECUTION, [execution_pk])
    return _unwound(chain).decode() if chain else ""


def rewrite_context(execution_pk: int, context: str) -> None:
    _make_whole(pk for (pk,) in sql.rows("SELECT execution_id FROM memory_load WHERE base_id=%s", [execution_pk]))
    _store_whole(execution_pk, context)


def keep_whole(collector: Collector, _field: object, based: models.QuerySet[Any], _using: str) -> None:
    """`on_delete` of a base: the contexts that stay no longer depend on it."""
    going = {load.pk for load in collector.data.get(based.model, ())}
    _make_whole(load.pk for load in based if load.pk not in going)


def _base_before(thread_pk: int, turn: int) -> _Base | None:
    """A row that still has the bytes that this process stored has the same text, so its chain need not be read."""
    kept = _last_stored.get(thread_pk)
    if kept and kept.turn == turn - 1 and (found := sql.rows(_STILL_STORED, [thread_pk, kept.turn, kept.packed])):
        return _Base(found[0][0], kept.text, kept.chain_length)
    chain = sql.rows(_BEFORE_TURN, [thread_pk, turn, turn - _TURNS_BACK])
    return _Base(chain[-1][0], _unwound(chain), len(chain)) if chain else None


def _make_whole(execution_pks: Iterable[int]) -> None:
    for pk in execution_pks:
        _store_whole(pk, read_context(pk))


def _store_whole(execution_pk: int, context: str) -> None:
    sql.rows("UPDATE memory_load SET base_id=NULL, context=%s WHERE execution_id=%s", [pack(context), execution_pk])


def _unwound(chain: list[tuple[int, bytes]]) -> bytes:
    return _last_text(tuple([packed for _, packed in chain]))


# The next record of an export adds one row to the same chain. The bytes are the key, so none can be out of date.
@lru_cache(maxsize=_KEPT_TEXTS)
def _last_text(chain: tuple[bytes, ...]) -> bytes:
    if len(chain) == 1:
        return _text(unpack(chain[0])).encode()
    return unpack_against(chain[-1], _last_text(chain[:-1]))
