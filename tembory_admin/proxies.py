"""Requests that come through a proxy: who sent them, and under which address."""

import re
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.template.loader import render_to_string
from django.utils import translation
from django.utils.translation import gettext as _

from tembory_admin.middleware import Handler

# n8n and monitors often use an internal name and plain HTTP, and n8n turns a redirected POST into an empty GET.
_FOR_PROGRAMS = ("/api/v1/", "/healthz", "/metrics")
_REDIRECTED = "viaHttps"


def behind_proxy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if "//" in request.path_info:
            # A base URL that ends in a slash.
            request.path = request.path_info = re.sub("/+", "/", request.path_info)
        if request.path.startswith(_FOR_PROGRAMS):
            return get_response(request)
        request.META["REMOTE_ADDR"] = _client_address(request)
        return _wrong_host(request) or _body_too_large(request) or _to_https(request) or get_response(request)

    return middleware


def _client_address(request: HttpRequest) -> str:
    """For the lock-out and the audit log. Only the last address in the header is the proxy's own word."""
    peer = request.META.get("REMOTE_ADDR", "")
    with suppress(ValueError):
        peer = _address(peer)
        if any(peer in network for network in settings.TRUSTED_PROXIES):
            peer = _address(request.headers.get(settings.CLIENT_ADDRESS_HEADER, "").rpartition(",")[2])
    return str(peer)


def _address(text: str) -> IPv4Address | IPv6Address:
    address = ip_address(text.strip().partition("%")[0])
    return getattr(address, "ipv4_mapped", None) or address


def _wrong_host(request: HttpRequest) -> HttpResponse | None:
    try:
        request.get_host()
    except DisallowedHost:
        with translation.override(translation.get_language_from_request(request)):
            advice = _(
                "Its address is %(url)s, and this request asked for %(host)s. Open that address, or change "
                "TEMBORY_URL. If you did open it, have the proxy pass on the Host header."
            ) % {"url": settings.SITE_URL, "host": request.headers.get("Host", "")[:100]}
            return _error(400, _("This server has another address"), advice)
    return None


def _body_too_large(request: HttpRequest) -> HttpResponse | None:
    """The web server has dropped the body, so a form would seem to have expired."""
    if not (limit := request.headers.get("X-Body-Limit", "")).isdecimal():
        return None
    with translation.override(translation.get_language_from_request(request)):
        advice = _("The limit is %(megabytes)s MB. Go back, check that you are still signed in, and send less.")
        return _error(413, _("That is too large"), advice % {"megabytes": int(limit[:18]) // 2**20 or 1})


def _to_https(request: HttpRequest) -> HttpResponse | None:
    """A visitor on plain HTTP is redirected, but only once.

    A proxy behind another says "http" even of a visitor on HTTPS. Such a visitor is known by our secure cookie, or
    by the mark that the redirect left in the address.
    """
    if not settings.PUBLIC_URL.startswith("https"):
        return None
    said_http = request.META.get("HTTP_X_FORWARDED_PROTO", "").partition(",")[0] == "http"
    request.META["HTTP_X_FORWARDED_PROTO"] = "https"
    is_known = settings.CSRF_COOKIE_NAME in request.COOKIES or _REDIRECTED in request.GET
    if not said_http or is_known or request.method != "GET" or request.path.startswith(settings.STATIC_URL):
        return None
    address = settings.PUBLIC_URL + request.get_full_path()
    return HttpResponseRedirect(f"{address}{'&' if '?' in address else '?'}{_REDIRECTED}")


def _error(status: int, title: str, advice: str) -> HttpResponse:
    return HttpResponse(render_to_string("500.html", {"title": title, "advice": advice}), status=status)
