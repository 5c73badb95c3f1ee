"""Serves the operations of one path over HTTP, with JSON replies and JSON errors."""

import logging
from collections.abc import Sequence

import msgspec
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase

from memory.api.calls import Call
from memory.api.operations import Operation
from memory.engine.errors import Refusal
from memory.engine.requests.names import read_plain_id
from memory.engine.values import Json, clean_text
from memory.services.erasure.finishing import clear_ahead, finish_erasures
from memory.services.store.transactions import STORAGE_ERRORS, storage_unavailable

_encode = msgspec.json.Encoder().encode
logger = logging.getLogger("tembory.api")


class Endpoint:
    # Callers send a key, never a cookie.
    csrf_exempt = True

    def __init__(self, operations: Sequence[Operation]) -> None:
        self.operations = {operation.method: operation for operation in operations}
        self.first = operations[0]

    def __call__(self, request: HttpRequest, **path: object) -> HttpResponseBase:
        call = Call(request)
        operation = self.operations.get("GET" if request.method == "HEAD" else str(request.method))
        try:
            call.authorize((operation or self.first).permission)
            if operation is None:
                return self._other_method(request)
            if operation.fields:
                (call.read_body if operation.has_body else call.read_query)(operation.accepted, strict=operation.strict)
            if call.project.is_erasing:
                _keep_erased_text_out(call, is_live=operation.is_live)
            result = operation.run(call, **path)
            return result if isinstance(result, HttpResponseBase) else reply(result)
        except Exception as error:
            refusal = as_refusal(error)
            if self.first.on_refusal:
                self.first.on_refusal(call, self.first.path, refusal)
            response = refusal_reply(refusal)
            if refusal.status == 405:
                response["Allow"] = ", ".join(self.operations)
            return response

    def _other_method(self, request: HttpRequest) -> HttpResponse:
        methods = [*self.operations, *(["HEAD"] if "GET" in self.operations else []), "OPTIONS"]
        if request.method == "OPTIONS":
            return reply({"methods": methods})
        detail = f"This route takes {' or '.join(self.operations)}."
        if request.method == "GET" and "POST" in methods:
            detail += " If you did send a POST, a redirect changed it: use the final address."
        raise Refusal(detail, code="method_not_allowed", status=405)


def _keep_erased_text_out(call: Call, *, is_live: bool) -> None:
    if is_live:
        clear_ahead(call.project, call.project.threads.filter(external_id=read_plain_id(call.fields, "threadId")))
    else:
        finish_erasures(call.project)


def reply(data: Json, status: int = 200) -> HttpResponse:
    return HttpResponse(_encode(data), content_type="application/json", status=status)


def refusal_reply(refusal: Refusal) -> HttpResponse:
    field = refusal.field and clean_text(refusal.field)
    response = reply({"detail": clean_text(refusal.detail), "code": refusal.code, "field": field}, refusal.status)
    if refusal.status in (429, 503):
        response["Retry-After"] = max(refusal.retry_after, 1)
    if refusal.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, STORAGE_ERRORS):
        return storage_unavailable()
    if isinstance(error, Http404):
        return Refusal("This project has no such object.", code="not_found", status=404)
    logger.error("A request failed.", exc_info=error)
    return Refusal("The server failed. Its log has the cause, under this X-Request-Id.", code="failed", status=500)
