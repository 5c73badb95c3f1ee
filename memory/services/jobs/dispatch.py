"""Tells Celery that a job is waiting. A nudge may be lost: the sweep finds the job anyway."""

import contextlib
import heapq
import logging
import queue
import threading
import time
import uuid
from collections.abc import Iterator
from functools import cache

from tembory_admin.celery import app

_LONGEST_DELAY_SECONDS = 30
# When to send it, and the job's id.
_Nudge = tuple[float, uuid.UUID]
logger = logging.getLogger("tembory.jobs")
_withheld = threading.Event()


def nudge(job_id: uuid.UUID, delay: float = 0) -> None:
    if delay <= _LONGEST_DELAY_SECONDS and not _withheld.is_set():
        with contextlib.suppress(queue.Full):
            _outbox().put_nowait((time.monotonic() + delay, job_id))


@contextlib.contextmanager
def withheld() -> Iterator[None]:
    """Leaves the jobs queued meanwhile to the sweep."""
    _withheld.set()
    try:
        yield
    finally:
        _withheld.clear()


@cache
def _outbox() -> "queue.Queue[_Nudge]":
    # Sent from a thread of its own, so that a slow or absent broker never holds up a request.
    outbox: queue.Queue[_Nudge] = queue.Queue(maxsize=1000)
    threading.Thread(target=_send_forever, args=[outbox], name="nudges", daemon=True).start()
    return outbox


def _when_due(outbox: "queue.Queue[_Nudge]") -> Iterator[uuid.UUID]:
    """Delayed nudges wait here. In Celery they would wait in a worker, and on RabbitMQ 4 fill its prefetch."""
    waiting: list[_Nudge] = []
    while True:
        while waiting and waiting[0][0] <= time.monotonic():
            yield heapq.heappop(waiting)[1]
        with contextlib.suppress(queue.Empty):
            heapq.heappush(waiting, outbox.get(timeout=max(waiting[0][0] - time.monotonic(), 0) if waiting else None))


def _send_forever(outbox: "queue.Queue[_Nudge]") -> None:
    reachable = True
    for job_id in _when_due(outbox):
        try:
            app.send_task("memory.run_job", args=[str(job_id)], retry=False)
        except Exception as error:
            if reachable:
                logger.warning("The broker is unreachable (%s). Jobs wait in the database.", type(error).__name__)
            reachable = False
        else:
            reachable = True
