"""What every request passes through first."""

import logging
import re
import secrets
import time
from collections.abc import Callable

from django.conf import settings
from django.dispatch import Signal
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from tembory_admin.logs import request_id

Handler = Callable[[HttpRequest], HttpResponseBase]
_USABLE_ID = re.compile(r"[\w-]{8,64}", re.ASCII)
_SLASHES = re.compile("/{2,}")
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


def public_address(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if settings.PUBLIC_URL.startswith("https"):
            # A proxy that does not name the scheme would otherwise cause an endless redirect to HTTPS.
            request.META.setdefault("HTTP_X_FORWARDED_PROTO", "https")
        if "//" in request.path_info:
            # A base URL that ends in a slash. A redirect would turn n8n's POST into a GET.
            request.path = request.path_info = _SLASHES.sub("/", request.path_info)
        # n8n often reaches the API by an internal name, so only the dashboard checks the host.
        if not request.path.startswith(("/api/v1/", "/healthz", "/metrics")):
            request.get_host()
        return get_response(request)

    return middleware
