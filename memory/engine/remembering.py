"""Keeps a pure function's answer on the call that it is about, since one load after another reads mostly the same."""

from collections.abc import Callable, Iterable
from functools import wraps
from operator import attrgetter
from typing import Any, TypeVar

from memory.engine.snapshot import PastCall

T = TypeVar("T")
_WORKS: list[Callable[[PastCall], object]] = []


def per_call(work: Callable[[PastCall], T]) -> Callable[[PastCall], T]:
    """For work that does not read `evidence`: its answer stays when the call grows old and loses that."""
    return _remembering(work, attrgetter("derived"))


def per_evidence(work: Callable[[PastCall], T]) -> Callable[[PastCall], T]:
    return _remembering(work, attrgetter("derived_from_evidence"))


def for_each(work: Callable[[PastCall], T], calls: Iterable[PastCall]) -> list[T]:
    """`map` of a `per_call` function. It is several times faster, as it calls nothing for the answers that are kept."""
    return [work(call) if (kept := call.derived.get(work)) is None else kept for call in calls]


def work_out(call: PastCall) -> None:
    """Keeps every answer about a call before it is asked for."""
    for work in _WORKS:
        work(call)


def _remembering(
    work: Callable[[PastCall], T], kept_on: Callable[[PastCall], dict[object, Any]]
) -> Callable[[PastCall], T]:
    @wraps(work)
    def remembering(call: PastCall) -> T:
        kept = kept_on(call)
        if remembering not in kept:
            kept[remembering] = work(call)
        answer: T = kept[remembering]
        return answer

    _WORKS.append(remembering)
    return remembering
