"""Stored contexts. One repeats most of the one before it, so it is compressed against that one, its base.

A row with no base is whole. Before a row is changed or deleted, the rows based on it are made whole. Whoever links,
changes or deletes a row holds its thread's lock.
"""

from collections.abc import Iterable
from typing import Any

import msgspec
from django.db import models
from django.db.models.deletion import Collector

from memory.models.storage import sql
from memory.models.storage.packing import pack, pack_against, unpack, unpack_against

# Reading one context decompresses at most this many rows.
MAX_CHAIN = 16
# A shorter context shares too little with its neighbours.
_LEAST_CHARS = 1_000
_TURNS_BACK = 5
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
_text = msgspec.json.Decoder(str).decode


def link_context(context: str, *, thread_pk: int, turn: int) -> tuple[int | None, bytes]:
    """The base and the bytes to store for a turn's context."""
    chain = sql.rows(_BEFORE_TURN, [thread_pk, turn, turn - _TURNS_BACK]) if len(context) >= _LEAST_CHARS else []
    if 0 < len(chain) < MAX_CHAIN and len(base := _unwound(chain)) >= _LEAST_CHARS:
        return chain[-1][0], pack_against(context.encode(), base)
    return None, pack(context)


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


def _make_whole(execution_pks: Iterable[int]) -> None:
    for pk in execution_pks:
        _store_whole(pk, read_context(pk))


def _store_whole(execution_pk: int, context: str) -> None:
    sql.rows("UPDATE memory_load SET base_id=NULL, context=%s WHERE execution_id=%s", [pack(context), execution_pk])


def _unwound(chain: list[tuple[int, bytes]]) -> bytes:
    text = _text(unpack(chain[0][1])).encode()
    for _, packed in chain[1:]:
        text = unpack_against(packed, text)
    return text
