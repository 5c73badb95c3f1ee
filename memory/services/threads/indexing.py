"""Works off the turns that threads have yet to index: in the background, and before a search."""

import time

from django.db.models import QuerySet

from memory.models.threads import Thread
from memory.services.jobs.queue import periodic
from memory.services.threads.locking import lock_thread_by_id, unless_erased
from memory.services.threads.search_index import index_batch


def catch_up(threads: QuerySet[Thread], *, seconds: float) -> bool:
    """Indexes these threads' backlog, the latest thread first. False if the time ran out."""
    deadline = time.monotonic() + seconds
    waiting = threads.filter(unindexed_from__isnull=False).order_by().values_list("last_active_at", "pk")
    while found := sorted(waiting[:500], reverse=True):
        for _, pk in found:
            if not index_thread(pk, seconds=deadline - time.monotonic()):
                return False
        if len(found) < 500:
            break
    return True


@periodic(seconds=10)
def index_waiting_threads() -> None:
    catch_up(Thread.objects.all(), seconds=5)


def index_thread(pk: int, *, seconds: float) -> bool:
    """False if the time ran out."""
    deadline = time.monotonic() + seconds
    with unless_erased():
        while True:
            with lock_thread_by_id(pk) as writer:
                index_batch(writer.thread)
            if time.monotonic() > deadline:
                return False
            if writer.thread.unindexed_from is None:
                break
    return True
