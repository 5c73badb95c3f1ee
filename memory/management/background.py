"""The Celery worker and beat, as threads of whichever process starts them."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

from celery.beat import Scheduler, Service
from celery.utils.nodenames import anon_nodename
from django.db import connection

from memory.services.jobs import lanes, runner
from memory.services.jobs.queue import CHORES
from tembory_admin.celery import app

logger = logging.getLogger("tembory.jobs")
_died = threading.Event()


def start(*, beat: bool) -> None:
    # Not the `celery worker` program, which would take over the process's signals and its log.
    worker = app.WorkController(
        hostname=anon_nodename(),
        pool="threads",
        concurrency=lanes.MOST_THREADS,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    _keep_running("worker", worker.start)
    _keep_running("leases", runner.renew_leases_forever)
    if beat:
        _keep_running("beat", Service(app, scheduler_cls=Scheduler).start)
        threading.Thread(target=_run_every_chore, name="chores", daemon=True).start()


def stop_and_exit(*, wait_seconds: float) -> NoReturn:
    """Lets running jobs finish, hands back those that do not, and ends the process without waiting for threads."""
    runner.stop(wait_seconds)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(1 if _died.is_set() else 0)


def _run_every_chore() -> None:
    """Beat waits a whole period before a chore's first run, and a server on a laptop may never be up that long."""
    for name in sorted(CHORES, key=lambda name: name != runner.sweep_jobs.__name__):
        try:
            app.tasks["memory.run_chore"](name)
        except Exception:
            logger.exception("The chore %s failed.", name)
    connection.close()


def _keep_running(name: str, run: Callable[[], object]) -> None:
    def watch() -> None:
        try:
            run()
        except BaseException:
            logger.exception("The %s thread failed.", name)
        # A server that looks healthy and never runs a job is worse than one that its supervisor restarts.
        logger.critical("The %s thread has ended, so the process is stopping.", name)
        _died.set()
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, name=name, daemon=True).start()
