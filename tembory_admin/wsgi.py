"""The WSGI application."""

import io
import json
import os
from collections.abc import Iterable
from wsgiref.types import InputStream, StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tembory_admin.settings")
_django = get_wsgi_application()
_CUT_OFF = {
    "detail": "The request's body was cut off or badly chunked. Send it again.",
    "code": "bad_body",
    "field": None,
}


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    if "HTTP_TRANSFER_ENCODING" in environ and not environ.get("CONTENT_LENGTH"):
        try:
            _measure_body(environ)
        except OSError:
            start_response("400 Bad Request", [("Content-Type", "application/json")])
            return [json.dumps(_CUT_OFF).encode()]
    return _django(environ, start_response)


def _measure_body(environ: WSGIEnvironment) -> None:
    """Django takes a chunked body for an empty one, so give it a length.

    Past the usual limit, it is given the most that an import may have: other routes refuse that, and an import
    reads on to the real end.
    """
    start = environ["wsgi.input"].read(settings.MAX_BODY_BYTES + 1)
    if len(start) <= settings.MAX_BODY_BYTES:
        environ["CONTENT_LENGTH"], environ["wsgi.input"] = str(len(start)), io.BytesIO(start)
    else:
        environ["CONTENT_LENGTH"] = str(max(settings.MAX_IMPORT_BYTES, len(start)))
        environ["wsgi.input"] = io.BufferedReader(_Resumed(start, environ["wsgi.input"]))


class _Resumed(io.RawIOBase):
    def __init__(self, start: bytes, rest: InputStream) -> None:
        self.start, self.rest = io.BytesIO(start), rest
        self.room = settings.MAX_IMPORT_BYTES

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self.start.read(len(buffer)) or self.rest.read(len(buffer))
        self.room -= len(data)
        if self.room <= 0:
            raise OSError("The body is longer than TEMBORY_MAX_IMPORT_BYTES.")
        buffer[: len(data)] = data
        return len(data)
