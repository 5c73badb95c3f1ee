"""Background work on a thread that may be erased at any moment."""

from collections.abc import Iterator
from contextlib import contextmanager

from memory.engine.errors import Refusal


@contextmanager
def unless_erased() -> Iterator[None]:
    """Leaves the block quietly when `relocked_thread` finds that the thread is gone."""
    try:
        yield
    except Refusal as refusal:
        if refusal.status != 404:
            raise
