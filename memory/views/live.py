"""An open page asks for itself every few seconds (static/live.js). While it would look the same, it is not sent."""

import hashlib
import re

from django.http import HttpRequest, HttpResponse, HttpResponseBase

_VERSION = "Page-Version"
# The CSRF token is all that differs between two drawings of the same page.
_TOKEN = re.compile(rb'(?:csrfmiddlewaretoken" value=|X-CSRFToken": )"\w+"')


def unless_unchanged(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    if _VERSION in request.headers and response.status_code == 200 and isinstance(response, HttpResponse):
        version = hashlib.sha256(_TOKEN.sub(b"", response.content)).hexdigest()[:20]
        if version == request.headers[_VERSION]:
            return HttpResponse(status=204)
        response[_VERSION] = version
    return response
