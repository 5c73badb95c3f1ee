"""Tells Celery that a job is waiting. A nudge may be lost: the sweep finds the job anyway."""

import contextlib
import logging
import queue
import threading
import uuid
from collections.abc import Iterator
from functools import cache

from tembory_admin.celery import app

_LONGEST_COUNTDOWN_SECONDS = 30
logger = logging.getLogger("tembory.jobs")
_withheld = threading.Event()


def nudge(job_id: uuid.UUID, delay: float = 0) -> None:
    if delay <= _LONGEST_COUNTDOWN_SECONDS and not _withheld.is_set():
        with contextlib.suppress(queue.Full):
            _outbox().put_nowait((job_id, delay))


@contextlib.contextmanager
def withheld() -> Iterator[None]:
    """Leaves the jobs queued meanwhile to the sweep."""
    _withheld.set()
    try:
        yield
    finally:
        _withheld.clear()


@cache
def _outbox() -> "queue.Queue[tuple[uuid.UUID, float]]":
    # Sent from a thread of its own, so that a slow or absent broker never holds up a request.
    outbox: queue.Queue[tuple[uuid.UUID, float]] = queue.Queue(maxsize=1000)
    threading.Thread(target=_send_forever, args=[outbox], name="nudges", daemon=True).start()
    return outbox


def _send_forever(outbox: "queue.Queue[tuple[uuid.UUID, float]]") -> None:
    reachable = True
    while True:
        job_id, delay = outbox.get()
        try:
            app.send_task("memory.run_job", args=[str(job_id)], countdown=delay or None, retry=False)
        except Exception as error:
            if reachable:
                logger.warning("The broker is unreachable (%s). Jobs wait in the database.", type(error).__name__)
            reachable = False
        else:
            reachable = True
