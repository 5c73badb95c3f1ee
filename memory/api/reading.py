"""Takes a request's body off the wire, within the limits."""

import io
from typing import IO, cast

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.core.files.uploadhandler import MemoryFileUploadHandler
from django.http import HttpRequest
from django.http.multipartparser import MultiPartParser, MultiPartParserError

from memory.engine.errors import Refusal
from memory.engine.requests.bodies import read_body, read_form
from memory.engine.values import JsonObject


def body_stream(request: HttpRequest, limit: int) -> IO[bytes]:
    """The body, to read once. A chunked one has no stated length, so its reader must also count."""
    length = request.META.get("CONTENT_LENGTH") or ""
    if length.isdecimal() and int(length) > limit:
        raise too_large(limit)
    # Django takes a body with no length for an empty one.
    is_chunked = not length and request.META.get("wsgi.input_terminated")
    return cast(IO[bytes], request.META["wsgi.input"] if is_chunked else request)


def too_large(limit: int) -> Refusal:
    return Refusal(
        f"The body is larger than {limit:,} bytes. Leave files and other binary data out of it.",
        code="too_large",
        status=413,
    )


def read_raw_body(request: HttpRequest) -> bytes:
    limit = settings.MAX_BODY_BYTES
    try:
        raw = body_stream(request, limit).read(limit + 1)
    except OSError:
        raise _cut_off() from None
    if len(raw) > limit:
        raise too_large(limit)
    length = request.META.get("CONTENT_LENGTH") or ""
    if length.isdecimal() and len(raw) < int(length):
        raise _cut_off()
    return raw


def parse_body(request: HttpRequest, raw: bytes) -> tuple[JsonObject, list[str]]:
    content_type = request.META.get("CONTENT_TYPE", "")
    if not (content_type.startswith("multipart/form-data") and raw.lstrip().startswith(b"--")):
        return read_body(raw, max_nesting=settings.MAX_NESTING, max_containers=settings.MAX_CONTAINERS)
    headers = {"CONTENT_TYPE": content_type, "CONTENT_LENGTH": len(raw)}
    try:
        fields, _files = MultiPartParser(headers, io.BytesIO(raw), [MemoryFileUploadHandler()]).parse()
    except (MultiPartParserError, SuspiciousOperation):
        raise Refusal("The multipart form cannot be read. Send JSON.", code="bad_body") from None
    pairs = [(name, value) for name, values in fields.lists() for value in values]
    return read_form(pairs, max_nesting=settings.MAX_NESTING, max_containers=settings.MAX_CONTAINERS)


def _cut_off() -> Refusal:
    return Refusal("The body stopped arriving before its end. Send it again.", code="bad_body")
