"""Newest-first pages by cursor, which cost the same however deep they are.

Django's paginator counts rows and skips them, so it slows with depth and repeats rows while new ones arrive. Django
REST framework's cursor holds one column and skips at most 1,000 ties, and an import can give more rows the same time.
"""

from datetime import UTC, datetime, timedelta
from typing import TypeVar

from django.db.models import Model, Q, QuerySet

from memory.engine.errors import Refusal

M = TypeVar("M", bound=Model)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def newest_page(rows: QuerySet[M], time_field: str, *, cursor: str, limit: int) -> tuple[list[M], str | None]:
    """A page, and the cursor of the next one. The model needs an index that ends in (`time_field`, id)."""
    if cursor:
        at, pk = _read_cursor(cursor)
        rows = rows.filter(Q(**{f"{time_field}__lt": at}) | Q(pk__lt=pk), **{f"{time_field}__lte": at})
    page = list(rows.order_by(f"-{time_field}", "-pk")[: limit + 1])
    if len(page) <= limit:
        return page, None
    last = page[limit - 1]
    return page[:limit], f"{(getattr(last, time_field) - _EPOCH) // _TICK}.{last.pk}"


def _read_cursor(cursor: str) -> tuple[datetime, int]:
    try:
        ticks, pk = cursor[:40].split(".")
        return _EPOCH + int(ticks) * _TICK, min(abs(int(pk)), 2**63 - 1)
    except (ValueError, OverflowError):
        raise Refusal("cursor is not one that this server gave. Follow the next link.", field="cursor") from None
