"""Takes a request's body off the wire, within the limits."""

import io
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.core.files.uploadhandler import FileUploadHandler, MemoryFileUploadHandler
from django.http import HttpRequest
from django.http.multipartparser import MultiPartParser, MultiPartParserError

from memory.engine.errors import Refusal
from memory.engine.requests.bodies import read_body, read_form
from memory.engine.values import JsonObject

_PIECE_BYTES = 1 << 20


def receive(request: HttpRequest, into: IO[bytes], *, limit: int, noun: str, advice: str) -> None:
    """A chunked body has no stated length, so the bytes are also counted as they come."""
    length = request.META.get("CONTENT_LENGTH") or ""
    stated = int(length) if length.isdecimal() else 0
    # Django takes a body with no length for an empty one.
    stream = request.META["wsgi.input"] if not length and request.META.get("wsgi.input_terminated") else request
    is_cut_off = False
    while max(stated, into.tell()) <= limit:
        try:
            piece = stream.read(_PIECE_BYTES)
        except OSError:
            piece, is_cut_off = b"", True
        if not into.write(piece):
            break
    if max(stated, into.tell()) > limit:
        raise Refusal(f"The {noun} is larger than {limit:,} bytes. {advice}", code="too_large", status=413)
    if is_cut_off or into.tell() < stated:
        raise Refusal(f"The {noun} stopped arriving before its end. Send it again.", code="bad_body")


def read_raw_body(request: HttpRequest) -> bytes:
    raw, advice = io.BytesIO(), "Leave files and other binary data out of it."
    receive(request, raw, limit=settings.MAX_BODY_BYTES, noun="body", advice=advice)
    return raw.getvalue()


def parse_body(request: HttpRequest, raw: bytes) -> tuple[JsonObject, list[str]]:
    limits = {"max_nesting": settings.MAX_NESTING, "max_containers": settings.MAX_CONTAINERS}
    if not (request.content_type == "multipart/form-data" and raw.lstrip().startswith(b"--")):
        return read_body(raw, **limits)
    fields, _files = parse_multipart(request, io.BytesIO(raw), MemoryFileUploadHandler(), advice="Send JSON.")
    return read_form([(name, value) for name, values in fields.lists() for value in values], **limits)


def parse_multipart(request: HttpRequest, body: IO[bytes], handler: FileUploadHandler, *, advice: str) -> Any:
    """The form's fields and its files."""
    headers = {"CONTENT_TYPE": request.META["CONTENT_TYPE"], "CONTENT_LENGTH": body.seek(0, io.SEEK_END)}
    body.seek(0)
    try:
        return MultiPartParser(headers, body, [handler]).parse()
    except (MultiPartParserError, SuspiciousOperation):
        raise Refusal(f"The multipart form cannot be read. {advice}", code="bad_body") from None
