"""How far a pull has read an n8n server's executions."""

import time
from bisect import bisect_right
from operator import itemgetter

from memory.models.imports import N8nSource

# In queue mode, an execution is in no list until a worker starts it, while later ones are. So ids that were missing
# are looked for again. Most of them belong to other workflows or were never stored, so the looking has to end.
_GAP_SECONDS = 24 * 3600
_GAP_IDS = 20_000


def oldest_unread(source: N8nSource) -> int:
    """Every id up to this one has been read or given up."""
    return source.gaps[0][0] - 1 if source.gaps else source.last_id


def is_unread(source: N8nSource, number: int) -> bool:
    return number > source.last_id or _gap_with(source, number) is not None


def mark_seen(source: N8nSource, number: int, *, ask_again: bool) -> None:
    others = [other for other in source.unfinished_ids if other != number]
    source.unfinished_ids = [*others, number] if ask_again else others
    if number > source.last_id + 1:
        source.gaps.append([source.last_id + 1, number - 1, int(time.time())])
    elif (index := _gap_with(source, number)) is not None:
        first, last, noticed = source.gaps[index]
        halves = ([first, number - 1, noticed], [number + 1, last, noticed])
        source.gaps[index : index + 1] = [half for half in halves if half[0] <= half[1]]
    source.last_id = max(source.last_id, number)
    del source.gaps[: bisect_right(source.gaps, source.last_id - _GAP_IDS, key=itemgetter(1))]


def forget_old_gaps(source: N8nSource, *, looked_at: float) -> None:
    source.gaps = [gap for gap in source.gaps if looked_at - gap[2] < _GAP_SECONDS]


def _gap_with(source: N8nSource, number: int) -> int | None:
    index = bisect_right(source.gaps, number, key=itemgetter(0)) - 1
    return index if index >= 0 and number <= source.gaps[index][1] else None
