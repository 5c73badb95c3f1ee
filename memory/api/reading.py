"""Takes a request's body off the wire, within the limits."""

import io
import shutil
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.core.files.uploadhandler import FileUploadHandler, MemoryFileUploadHandler
from django.http import HttpRequest
from django.http.multipartparser import MultiPartParser, MultiPartParserError

from memory.engine.errors import Refusal
from memory.engine.requests.bodies import read_body, read_form
from memory.engine.values import JsonObject


def receive(request: HttpRequest, into: IO[bytes], *, limit: int, noun: str, advice: str) -> None:
    """The web server hands over a body only once it is whole, with its length, even if it came in chunks."""
    length = request.META.get("CONTENT_LENGTH") or ""
    stated = int(length) if length.isdecimal() else 0
    if stated > limit:
        raise Refusal(f"The {noun} is larger than {limit:,} bytes. {advice}", code="too_large", status=413)
    shutil.copyfileobj(request, into)
    if into.tell() < stated:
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
