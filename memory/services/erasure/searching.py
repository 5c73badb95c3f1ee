"""Searches the columns of customers' text for a person, and blanks what it finds in other people's threads."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec
from django.db.models import BinaryField, ExpressionWrapper, F, Model, QuerySet

from memory.engine.privacy.mentions import Mentions
from memory.engine.values import clip, compact
from memory.models.agents import AgentVersion
from memory.models.context_chains import read_context, rewrite_context
from memory.models.customer_text import CUSTOMER_TEXT, NOT_EXPORTED
from memory.models.executions import Execution, Load, Tag
from memory.models.fields import PackedField
from memory.models.storage.packing import unpack
from memory.models.threads import Thread
from memory.models.tool_events import FactEntry, ToolEvent
from memory.services.erasure.deleting import change_each
from memory.services.jobs.queue import restart_jobs
from memory.services.store.transactions import write_transaction
from memory.services.threads.locking import lock_thread_by_id, unless_erased
from memory.services.threads.writer import ThreadWriter

_ROWS_A_QUERY = 200
_INDEXES: list[type[Model]] = [Tag, FactEntry]
# The tables of a thread that are not worked out from others. A person who is in none of them is not in the thread.
_SOURCES = [
    model for model in CUSTOMER_TEXT if hasattr(model, "thread") and model not in NOT_EXPORTED and model not in _INDEXES
]
# The totals must be able to take back what they counted, and a context is no plain column.
_CHANGED_OTHERWISE = ("counted", "packed_context")


def rows_holding(rows: QuerySet[Any], mentions: Mentions, columns: list[str] | None = None) -> list[Any]:
    return [pk for pk, stored in stored_text(rows, columns) if mentions.are_in(stored)]


def stored_text(rows: QuerySet[Any], columns: list[str] | None = None) -> Iterator[tuple[Any, bytes]]:
    """Each row's id and text. Packed JSON is not parsed, and no read stays open for long."""
    model, pks = rows.model, list(rows.order_by().values_list("pk", flat=True))
    raw = [
        ExpressionWrapper(F(name), BinaryField()) if isinstance(model._meta.get_field(name), PackedField) else F(name)
        for name in columns or _columns(model)
    ]
    for start in range(0, len(pks), _ROWS_A_QUERY):
        batch = model._default_manager.filter(pk__in=pks[start : start + _ROWS_A_QUERY]).order_by()
        for pk, *cells in batch.values_list("pk", *raw).iterator(10):
            yield (
                pk,
                b"\n".join(cell.encode() if isinstance(cell, str) else unpack(bytes(cell or b"")) for cell in cells),
            )


def threads_holding(threads: QuerySet[Thread], *searches: Mentions) -> list[set[int]]:
    """For each search, the threads in which it finds something. The store is read once for all of them."""
    found: list[set[int]] = [set() for _ in searches]
    for model in _SOURCES:
        rows = _rows_of(model, threads)
        for pk, stored in stored_text(rows):
            for mentions, thread_pks in zip(searches, found, strict=True):
                if mentions.are_in(stored):
                    thread_pks.update(model._default_manager.filter(pk=pk).values_list("thread", flat=True))
    return found


def blank_in_thread(thread_pk: int, mentions: Mentions) -> None:
    """Copies first and sources last, so that work which is cut off is found again."""
    thread = Thread.objects.filter(pk=thread_pk)
    with unless_erased():
        _blank_copies(thread_pk, mentions)
        for model in (*_INDEXES, *_SOURCES):
            change_each(thread_pk, rows_holding(_rows_of(model, thread), mentions), partial(_blank, model, mentions))
        # A load or a summary may have read a source meanwhile.
        _blank_copies(thread_pk, mentions)


def blank_in_prompts(project_pk: int, mentions: Mentions) -> None:
    versions = AgentVersion.objects.filter(project=project_pk)
    for pk, prompt in versions.filter(pk__in=rows_holding(versions, mentions)).values_list("pk", "prompt"):
        with write_transaction():
            versions.filter(pk=pk).update(prompt="\n".join(map(mentions.blanked, prompt.split("\n"))))


def _blank_copies(thread_pk: int, mentions: Mentions) -> None:
    with lock_thread_by_id(thread_pk) as writer:
        thread = writer.thread
        thread.jobs.filter(kind="rerun").delete()
        restart_jobs(thread)
        thread.summary_requests.all().delete()
        thread.preview = clip(mentions.blanked(thread.preview), 200)
        thread.refusal, thread.summary_error = mentions.blanked([thread.refusal, thread.summary_error])
    loads = Load.objects.filter(execution__thread=thread_pk)
    change_each(thread_pk, rows_holding(loads, mentions), partial(_blank, Load, mentions))
    quoting = [pk for pk in loads.values_list("pk", flat=True) if mentions.are_in(read_context(pk).encode())]
    change_each(thread_pk, quoting, lambda _, pk: rewrite_context(pk, mentions.blanked(read_context(pk))))


def _blank(model: type[Model], mentions: Mentions, writer: ThreadWriter, pk: int) -> None:
    row = model._default_manager.filter(pk=pk)
    if model in _INDEXES:
        row.delete()
    for stored in row.values(*_columns(model)):
        blanked = {name: mentions.blanked(value) for name, value in stored.items()}
        if model is ToolEvent and blanked["evidence"] != stored["evidence"]:
            # It is JSON text even when the result was a bare number.
            blanked["evidence"] = compact(mentions.blanked(msgspec.json.decode(stored["evidence"])))
        for name, value in blanked.items():
            if limit := getattr(model._meta.get_field(name), "max_length", None):
                blanked[name] = clip(value, limit)
        row.update(**{name: value for name, value in blanked.items() if value != stored[name]})
        if model is Execution:
            writer.note_rewritten(Execution.objects.only("turn").get(pk=pk))


def _rows_of(model: type[Model], threads: QuerySet[Thread]) -> QuerySet[Any]:
    return model._default_manager.filter(thread__in=threads)


def _columns(model: type[Model]) -> list[str]:
    return [name for name in CUSTOMER_TEXT[model] if name not in _CHANGED_OTHERWISE]
