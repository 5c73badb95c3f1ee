"""Requests a minute for each key: counted in this process, and across processes when there is a Redis."""

import logging
import math
import threading
import time
from functools import cache
from importlib import import_module

from django.conf import settings
from limits.errors import StorageError
from limits.storage import MemoryStorage, RedisStorage, Storage

from memory.engine.errors import Refusal
from memory.models.keys import ApiKey

WINDOW_SECONDS = 60
_REDIS_TIMEOUT_SECONDS = 0.25
_REDIS_PAUSE_SECONDS = 5
logger = logging.getLogger("tembory.keys")
_redis_paused_until: dict[str, float] = {}


class RateLimited(Refusal):
    """`first` marks the window's first refusal, the only one worth storing."""

    def __init__(self, key: ApiKey, seconds_left: float, *, first: bool) -> None:
        wait = max(math.ceil(seconds_left), 1)
        super().__init__(
            f"This key may make {key.requests_a_minute} requests a minute. Try again in {wait} s, or raise its "
            "limit on the dashboard's API keys page.",
            code="rate_limited",
            status=429,
            retry_after=wait,
        )
        self.key = key
        self.first = first


def admit(key: ApiKey) -> None:
    """A window opens at a key's first request and lasts a minute."""
    name = key.digest[:32]
    # Counted here too, so that the limit still holds if Redis goes away in the middle of a window.
    requests, ends = _count(_local(), name, key.requests_a_minute)
    if settings.REDIS_URL and time.monotonic() >= _redis_paused_until.get(settings.REDIS_URL, 0):
        try:
            requests, ends = _count(_shared(settings.REDIS_URL), name, key.requests_a_minute)
        except StorageError as error:
            _redis_paused_until[settings.REDIS_URL] = time.monotonic() + _REDIS_PAUSE_SECONDS
            cause = type(error.storage_error).__name__
            logger.warning("Redis is unreachable (%s). Each process counts requests alone.", cause)
    if requests > key.requests_a_minute:
        raise RateLimited(key, ends - time.time(), first=requests == key.requests_a_minute + 1)


def _count(storage: Storage, name: str, limit: int) -> tuple[int, float]:
    """The requests in the window with this one and, if they are too many, when it ends."""
    requests = storage.incr(name, WINDOW_SECONDS)
    return requests, storage.get_expiry(name) if requests > limit else 0


@cache
def _local() -> Storage:
    storage = MemoryStorage()
    # Unless its timer is alive, it starts a thread at each request to drop old counts. Ours are few, one for each key.
    storage.timer = threading.main_thread()  # type: ignore[assignment]
    return storage


@cache
def _shared(url: str) -> Storage:
    redis = import_module("redis")  # Slow to import, and the embedded set-up never needs it.
    return RedisStorage(
        url,
        key_prefix="tembory:rate",
        wrap_exceptions=True,
        socket_timeout=_REDIS_TIMEOUT_SECONDS,
        socket_connect_timeout=_REDIS_TIMEOUT_SECONDS,
        retry=redis.retry.Retry(redis.backoff.NoBackoff(), 0),
    )
