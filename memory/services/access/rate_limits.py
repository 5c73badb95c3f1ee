"""Requests a minute for each key: counted in this process, and across processes when there is a Redis."""

import logging
import math
import threading
import time
from functools import cache
from importlib import import_module
from typing import Any

from django.conf import settings

from memory.engine.errors import Refusal
from memory.models.keys import ApiKey

WINDOW_SECONDS = 60
_REDIS_TIMEOUT_SECONDS = 0.25
_REDIS_PAUSE_SECONDS = 5
logger = logging.getLogger("tembory.keys")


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


class LocalWindows:
    """A window opens at a key's first request and lasts a minute."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._windows: dict[str, tuple[int, float]] = {}

    def count(self, name: str) -> tuple[int, float]:
        """The requests in the window, this one included, and the seconds left of it."""
        now = time.monotonic()
        with self._lock:
            requests, ends = self._windows.get(name, (0, now))
            if ends <= now:
                requests, ends = 0, now + WINDOW_SECONDS
            self._windows[name] = (requests + 1, ends)
        return requests + 1, ends - now


class SharedWindows:
    """The same in Redis. While Redis is away there is no answer, and requests do not wait for it."""

    def __init__(self, url: str) -> None:
        redis: Any = import_module("redis")  # Slow to import, and the embedded set-up never needs it.
        self._error = redis.RedisError
        self._client = redis.Redis.from_url(
            url,
            socket_timeout=_REDIS_TIMEOUT_SECONDS,
            socket_connect_timeout=_REDIS_TIMEOUT_SECONDS,
            retry=redis.retry.Retry(redis.backoff.NoBackoff(), 0),
        )
        self._paused_until = 0.0

    def count(self, name: str) -> tuple[int, float] | None:
        if time.monotonic() < self._paused_until:
            return None
        counter = f"tembory:rate:{name}"
        commands = self._client.pipeline().set(counter, 0, ex=WINDOW_SECONDS, nx=True).incr(counter).pttl(counter)
        try:
            _, requests, milliseconds_left = commands.execute()
        except self._error as error:
            self._paused_until = time.monotonic() + _REDIS_PAUSE_SECONDS
            logger.warning("Redis is unreachable (%s). Each process counts requests alone.", type(error).__name__)
            return None
        return requests, milliseconds_left / 1000


_local = LocalWindows()
_shared = cache(SharedWindows)


def admit(key: ApiKey) -> None:
    name = key.digest[:32]
    requests, seconds_left = _local.count(name)
    if settings.REDIS_URL:
        requests, seconds_left = _shared(settings.REDIS_URL).count(name) or (requests, seconds_left)
    if requests > key.requests_a_minute:
        raise RateLimited(key, seconds_left, first=requests == key.requests_a_minute + 1)
