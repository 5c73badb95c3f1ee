"""The viewer's language and time zone, for dashboard pages only."""

from urllib.parse import unquote
from zoneinfo import ZoneInfo

from django.http import HttpRequest, HttpResponseBase
from django.middleware.locale import LocaleMiddleware
from django.utils import timezone, translation

ZONE_COOKIE = "tembory_zone"


class ViewerMiddleware(LocaleMiddleware):
    def process_request(self, request: HttpRequest) -> None:
        if not request.path.startswith("/api/v1/"):
            super().process_request(request)
            timezone.activate(browser_zone(request))

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if request.path.startswith("/api/v1/"):
            return response
        response = super().process_response(request, response)
        # The thread serves the API next, which always answers in English and UTC.
        translation.deactivate()
        timezone.deactivate()
        return response


def browser_zone(request: HttpRequest) -> ZoneInfo:
    try:
        return ZoneInfo(unquote(request.COOKIES.get(ZONE_COOKIE, "UTC")))
    except (KeyError, ValueError, OSError):
        return ZoneInfo("UTC")
