"""What a process keeps of each `Thread` from one request to the next. All of its workers share it."""

import threading
from collections import OrderedDict
from typing import Generic, TypeVar

T = TypeVar("T")


class Kept(Generic[T]):
    """Past `most_bytes`, the values put longest ago are dropped. Whoever gets one must check that it still holds."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._lock = threading.Lock()
        self._values: OrderedDict[int, tuple[T, int]] = OrderedDict()
        self._bytes = 0

    def get(self, thread_pk: int) -> T | None:
        with self._lock:
            return self._values.get(thread_pk, (None, 0))[0]

    def put(self, thread_pk: int, value: T, size: int) -> None:
        with self._lock:
            self._bytes -= self._values.pop(thread_pk, (None, 0))[1]
            # One very large value must not drive out all the others.
            if size <= self._most_bytes // 4:
                self._values[thread_pk] = (value, size)
                self._bytes += size
            while self._bytes > self._most_bytes:
                self._bytes -= self._values.popitem(last=False)[1][1]
