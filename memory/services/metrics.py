"""Prometheus metrics."""

from prometheus_client import Histogram

_requests = Histogram("tembory_request_seconds", "Time taken to answer.", ["route", "status"])


def observe_request(*, route: str, status: int, seconds: float) -> None:
    _requests.labels(route, status).observe(seconds)
