"""Prometheus metrics. Without a token to read them by, none are kept."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.db.models import Count, Min
from django.utils import timezone

from memory.models.jobs import Job
from memory.services.store.transactions import STORAGE_ERRORS

if TYPE_CHECKING:
    from prometheus_client import Histogram, Metric

# prometheus_client reads this variable as it is imported, so it is imported late.
_SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_BUCKETS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


def prepare() -> None:
    """Call it before forking: several web processes add up their figures through files."""
    if not settings.METRICS_TOKEN:
        return
    if settings.WEB_PROCESSES > 1:
        parent = settings.DATA_DIR / "metrics"
        parent.mkdir(mode=0o700, exist_ok=True)
        for folder in parent.iterdir():
            if not _is_running(int(folder.name.partition("-")[0])):
                shutil.rmtree(folder, ignore_errors=True)
        os.environ[_SHARED_FOLDER] = tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=parent)
    _requests()


def observe_request(*, route: str, status: int, seconds: float) -> None:
    if settings.METRICS_TOKEN:
        _requests().labels(route, status).observe(seconds)


def exposition() -> bytes:
    from prometheus_client import REGISTRY, CollectorRegistry, generate_latest, multiprocess

    registry = CollectorRegistry()
    registry.register(_Backlog())
    if _SHARED_FOLDER in os.environ:
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)
    return generate_latest(REGISTRY) + generate_latest(registry)


@cache
def _requests() -> "Histogram":
    from prometheus_client import Histogram

    return Histogram("tembory_request_seconds", "Time taken to answer.", ["route", "status"], buckets=_BUCKETS)


class _Backlog:
    """Read from the database, so that any server reports for all the workers."""

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client.core import GaugeMetricFamily

        now = timezone.now()
        try:
            shown = Job.objects.filter(status__in=[Job.Status.PENDING, Job.Status.RUNNING, Job.Status.FAILED])
            counts = list(shown.values_list("kind", "status").annotate(Count("pk")))
            oldest = Job.objects.filter(status=Job.Status.PENDING, due_at__lt=now).aggregate(due=Min("due_at"))["due"]
        except STORAGE_ERRORS:
            yield GaugeMetricFamily("tembory_database_up", "Whether the database answers.", value=0)
            return
        yield GaugeMetricFamily("tembory_database_up", "Whether the database answers.", value=1)
        jobs = GaugeMetricFamily("tembory_jobs", "Jobs waiting, running or lately failed.", labels=["kind", "status"])
        for kind, status, count in counts:
            jobs.add_metric([kind, status], count)
        yield jobs
        late = (now - oldest).total_seconds() if oldest else 0
        yield GaugeMetricFamily("tembory_job_delay_seconds", "How long the most overdue job has waited.", value=late)


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        return True
    return pid != os.getpid()
