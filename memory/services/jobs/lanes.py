"""Each kind of job has a lane in each project, so a model or webhook that hangs fills only its own lane."""

import threading
import uuid
from collections import Counter, defaultdict
from collections.abc import Generator

from django.conf import settings

from memory.models.jobs import Job

# Threads start only as they are needed, and nearly all of a large number would be waiting for an answer.
MOST_THREADS = 500
_FULL_LANES_OF_A_KIND = 4
_Lane = tuple[str, int | None]
_lock = threading.Lock()
_running: Counter[_Lane] = Counter()
# Oldest first. A job that is lost from here with the process is found again by the sweep.
_waiting: defaultdict[_Lane, dict[uuid.UUID, None]] = defaultdict(dict)


def take_turns(job: Job) -> Generator[uuid.UUID]:
    """The job's id, then those that queue up behind it. If its lane is full, nothing: another thread will run it."""
    lane = (job.kind, job.project_id)
    with _lock:
        _waiting[lane][job.pk] = None
        if not _has_room(lane):
            return
        _running[lane] += 1
    try:
        while job_id := _next(lane):
            yield job_id
    except GeneratorExit:
        with _lock:
            _running[lane] -= 1
        raise


def _has_room(lane: _Lane) -> bool:
    """A model that every project shares may hang too. Each of them then keeps one thread, in place of a full lane."""
    width = int(settings.WORKER_THREADS)
    of_kind = sum(count for (kind, _), count in _running.items() if kind == lane[0])
    return not _running[lane] or (_running[lane] < width and of_kind < _FULL_LANES_OF_A_KIND * width)


def _next(lane: _Lane) -> uuid.UUID | None:
    """Leaves the lane under the same lock that finds it empty, or a job that came in between would be stranded."""
    with _lock:
        if job_id := next(iter(_waiting[lane]), None):
            del _waiting[lane][job_id]
        else:
            _running[lane] -= 1
        return job_id
