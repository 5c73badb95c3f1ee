"""What every request passes through first."""

import logging
import re
import secrets
import time
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from memory.engine.errors import Refusal
from memory.services.reports.metrics import observe_request
from memory.services.store.transactions import STORAGE_ERRORS
from tembory_admin.logs import request_id

Handler = Callable[[HttpRequest], HttpResponseBase]
_USABLE_ID = re.compile(r"[\w-]{8,64}", re.ASCII)
_SLASHES = re.compile("/{2,}")
_PROBES = ("healthz", "metrics")
logger = logging.getLogger("tembory.request")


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
            observe_request(route=match.view_name, status=response.status_code, seconds=seconds)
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


class StorageOutageMiddleware(MiddlewareMixin):
    """A dashboard page answers 503 while the database is away. The API has its own JSON for that."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not (isinstance(error, STORAGE_ERRORS) or (isinstance(error, Refusal) and error.status == 503)):
            return None
        logger.warning("The database is unavailable.", exc_info=error)
        return HttpResponse(render_to_string("500.html"), status=503, headers={"Retry-After": "2"})
