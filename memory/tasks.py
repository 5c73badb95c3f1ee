"""Celery tasks: each takes a name or an id and calls a service."""

import logging
import math
import pkgutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from django.db import close_old_connections

from memory import services
from memory.engine.errors import Refusal
from memory.services.jobs import runner
from memory.services.jobs.queue import CHORES
from memory.services.store.transactions import STORAGE_ERRORS
from tembory_admin.celery import app

logger = logging.getLogger("tembory.jobs")
_not_before: dict[str, float] = {}

# Services register their job handlers and chores as they are imported.
for module in pkgutil.walk_packages(services.__path__, f"{services.__name__}."):
    import_module(module.name)

app.conf.beat_schedule = {
    name: {"task": "memory.run_chore", "args": [name], "schedule": seconds, "options": {"expires": seconds}}
    for name, (_, seconds) in CHORES.items()
}


@app.task(name="memory.run_job")
def run_job(job_id: str) -> None:
    with _database():
        runner.run_job(job_id)


@app.task(name="memory.run_chore")
def run_chore(name: str) -> None:
    chore, seconds = CHORES[name]
    # Runs that piled up in the broker count as one, and none starts while this process is still at the last.
    now = time.monotonic()
    if now >= _not_before.get(name, now):
        _not_before[name] = math.inf
        try:
            with _database():
                chore()
        finally:
            _not_before[name] = now + seconds / 2


@contextmanager
def _database() -> Iterator[None]:
    try:
        yield
    except (Refusal, *STORAGE_ERRORS):
        logger.warning("The database is unavailable. The work will be taken up again.")
    finally:
        close_old_connections()
