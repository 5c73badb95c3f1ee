"""Every form acts once. Sent again by a double click, a reload or Back, it gets its first answer.

Django scrambles the CSRF token anew for each page, so the token and the values together tell one sending from another.
No view or template has anything to do.
"""

import hashlib
from contextlib import suppress
from http.cookies import SimpleCookie
from typing import Any

import msgspec
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from memory.engine.errors import Refusal
from memory.services.access.sent_forms import begin_form, finish_form, first_answer
from memory.services.store.transactions import STORAGE_ERRORS
from memory.views.errors import error_page
from memory.views.forms import posted

# These do no harm twice, and an old answer to them would undo a later choice.
_ALWAYS_ACTED_ON = ("login", "logout", "set_language")
_FINGERPRINT = "tembory.form"


class Answer(msgspec.Struct):
    status: int
    headers: dict[str, str]
    cookies: list[str]
    content: bytes
    # The session that sent the form, and the one that it was given. No other may see the answer.
    sessions: list[str]


class SentTwiceMiddleware(MiddlewareMixin):
    """It stands outside the session's middleware, so that an answer includes the cookies that came with it."""

    def process_view(self, request: HttpRequest, *_view: Any) -> HttpResponse | None:
        name = request.resolver_match.url_name if request.resolver_match else ""
        if request.path.startswith("/api/") or name in _ALWAYS_ACTED_ON or not (fingerprint := _fingerprint(request)):
            return None
        try:
            while (stored := first_answer(fingerprint)) is None:
                if not request.user.is_authenticated and name != "join":
                    return None
                if begin_form(fingerprint):
                    request.META[_FINGERPRINT] = fingerprint
                    return None
        except (Refusal, *STORAGE_ERRORS):
            return HttpResponse(render_to_string("500.html"), status=503, headers={"Retry-After": "2"})
        return _answer_again(request, msgspec.msgpack.decode(stored, type=Answer) if stored else None)

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if fingerprint := request.META.get(_FINGERPRINT):
            # The form has been acted on, so its answer must go out even if it cannot be stored.
            with suppress(Refusal):
                finish_form(fingerprint, _packed(request, response))
        return response


def _fingerprint(request: HttpRequest) -> bytes | None:
    values = posted(request)
    if values is None or not (token := values.get("csrfmiddlewaretoken") or request.headers.get("X-CSRFToken")):
        return None
    files = [
        (file.name, hashlib.file_digest(file, "sha256").digest(), file.seek(0))
        for _name, uploads in request.FILES.lists()
        for file in uploads
    ]
    return hashlib.sha256(ascii([token, request.get_full_path(), sorted(values.lists()), files]).encode()).digest()


def _packed(request: HttpRequest, response: HttpResponseBase) -> bytes | None:
    """None for a failure, a download, or a part of a page such as a test's result: those may be asked for again."""
    is_part = "HX-Request" in request.headers and "HX-Redirect" not in response
    if response.status_code >= 400 or is_part or not isinstance(response, HttpResponse):
        return None
    cookies = [cookie.OutputString() for cookie in response.cookies.values()]
    sessions = [_session(request), request.session.session_key or ""]
    answer = Answer(response.status_code, dict(response.items()), cookies, response.content, sessions)
    return msgspec.msgpack.encode(answer)


def _answer_again(request: HttpRequest, answer: Answer | None) -> HttpResponse:
    if answer is None or _session(request) not in answer.sessions:
        advice = _("It was not acted on again. Open the page afresh to see the result.")
        return error_page(request, 409, _("This form was already sent"), advice)
    response = HttpResponse(answer.content, status=answer.status, headers=answer.headers)
    for cookie in answer.cookies:
        response.cookies.update(SimpleCookie(cookie))
    if "messages" in response.cookies:
        # The first answer's own message waits in this cookie. Ours is added to it.
        request.COOKIES["messages"] = response.cookies["messages"].value
        messages.info(request, _("This form was sent twice, and acted on once."))
    return response


def _session(request: HttpRequest) -> str:
    return request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")
