"""A dashboard page answers 503 while the database is away. The API has its own JSON for that."""

import logging

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from memory.engine.errors import Refusal
from memory.services.store.transactions import STORAGE_ERRORS

logger = logging.getLogger("tembory.request")


class StorageOutageMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not (isinstance(error, STORAGE_ERRORS) or (isinstance(error, Refusal) and error.status == 503)):
            return None
        logger.warning("The database is unavailable.", exc_info=error)
        return HttpResponse(render_to_string("500.html"), status=503, headers={"Retry-After": "2"})
