"""Keeps PostgreSQL on the indexes. It reuses a prepared plan, even one made while the tables were nearly empty."""

from typing import Any
from weakref import WeakSet

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

_SETTINGS = "SET enable_seqscan=off; SET random_page_cost=1.1; SET jit=off"
_done: WeakSet[Any] = WeakSet()


@receiver(connection_created)
def prefer_indexes(connection: BaseDatabaseWrapper, **_: object) -> None:
    """The signal comes each time that the pool lends a connection, and the settings are needed once."""
    session = connection.connection
    if connection.vendor == "postgresql" and session.prepare_threshold is not None and session not in _done:
        session.execute(_SETTINGS, prepare=False)
        _done.add(session)
