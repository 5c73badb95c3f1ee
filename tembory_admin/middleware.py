"""What every request passes through first: its id, and its line in the log."""

import logging
import re
import secrets
import time
from collections.abc import Callable

from django.dispatch import Signal
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from tembory_admin.logs import request_id

Handler = Callable[[HttpRequest], HttpResponseBase]
_USABLE_ID = re.compile(r"[\w-]{8,64}", re.ASCII)
_PROBES = ("healthz", "metrics")
logger = logging.getLogger("tembory.request")
# Sent with the route, the status and the seconds taken.
request_answered = Signal()


def request_log(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        started = time.perf_counter()
        given = request.META.get("HTTP_X_REQUEST_ID", "")
        token = request_id.set(given if _USABLE_ID.fullmatch(given) else secrets.token_hex(8))
        response = get_response(request)
        response["X-Request-Id"] = request_id.get()
        if isinstance(response, HttpResponse):
            response["Content-Length"] = len(response.content)
        if match := request.resolver_match:
            # The route's name stands in for the path, which may hold a phone number or a one-time link.
            seconds = time.perf_counter() - started
            request_answered.send(None, route=match.view_name, status=response.status_code, seconds=seconds)
            fields = {"route": match.view_name, "status": response.status_code, "ms": round(seconds * 1000, 1)}
            if response.status_code >= 500:
                logger.warning(request.method, extra={"fields": fields})
            elif match.view_name not in _PROBES and not _is_idle_poll(request, response):
                logger.info(request.method, extra={"fields": fields})
        request_id.reset(token)
        return response

    return middleware


def _is_idle_poll(request: HttpRequest, response: HttpResponseBase) -> bool:
    """An open dashboard page asks for news every few seconds."""
    return request.method == "GET" and response.status_code == 204
