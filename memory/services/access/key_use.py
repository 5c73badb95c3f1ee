"""Each key's requests per day. They are counted in memory, so that a request does not cost a write."""

import contextlib
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from django.db.models import F, Q
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.models.keys import ApiKey, KeyUse
from memory.services.jobs.queue import periodic
from memory.services.store.transactions import write_transaction

# With an outside broker, beat runs in another process, so a request has to write this one's counts.
_WRITE_EVERY_SECONDS = 60


@dataclass(slots=True)
class _Tally:
    last_used_at: datetime
    write_due: float = 0
    unwritten: Counter[date] = field(default_factory=Counter)


_lock = threading.Lock()
_tallies: dict[str, _Tally] = {}


def count_use(key: ApiKey) -> None:
    now = timezone.now()
    with _lock:
        tally = _tallies.setdefault(key.digest, _Tally(now))
        tally.last_used_at = now
        tally.unwritten[now.date()] += 1
        due = tally.write_due <= time.monotonic()
    if due:
        _write(key.digest, tally)


@periodic(seconds=10)
def write_key_use() -> None:
    for digest, tally in list(_tallies.items()):
        _write(digest, tally)


def recent_use(keys: list[ApiKey], *, days: int) -> dict[int, list[tuple[date, int]]]:
    """For each key, the requests of every day up to today, in UTC."""
    today = timezone.now().date()
    span = [today - timedelta(days=back) for back in reversed(range(days))]
    counts = {(use.key_id, use.day): use.requests for use in KeyUse.objects.filter(key__in=keys, day__gte=span[0])}
    return {key.pk: [(day, counts.get((key.pk, day), 0)) for day in span] for key in keys}


def _write(digest: str, tally: _Tally) -> None:
    with _lock:
        tally.write_due = time.monotonic() + _WRITE_EVERY_SECONDS
        unwritten, tally.unwritten = tally.unwritten, Counter()
    if unwritten:
        with contextlib.suppress(Refusal):
            _store(digest, unwritten, tally.last_used_at)
            return
        with _lock:
            tally.unwritten += unwritten


def _store(digest: str, requests_by_day: Counter[date], last_used_at: datetime) -> None:
    keys = ApiKey.objects.filter(digest=digest)
    with write_transaction():
        for key_pk in keys.select_for_update().values_list("pk", flat=True):
            keys.filter(Q(last_used_at=None) | Q(last_used_at__lt=last_used_at)).update(last_used_at=last_used_at)
            for day, requests in requests_by_day.items():
                if not KeyUse.objects.filter(key=key_pk, day=day).update(requests=F("requests") + requests):
                    KeyUse.objects.create(key_id=key_pk, day=day, requests=requests)
