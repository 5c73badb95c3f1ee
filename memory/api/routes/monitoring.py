"""What load balancers and monitors ask for. Neither takes a project's key."""

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import re_path
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache

from memory.models.projects import Project
from memory.services.reports.metrics import exposition


@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        Project.objects.exists()
    except (DatabaseError, InterfaceError):
        return _error(503, "storage_unavailable", "The database does not answer.", {"Retry-After": "2"})
    return JsonResponse({"status": "ok"})


@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return _error(404, "not_found", "Metrics are off. Set TEMBORY_METRICS_TOKEN to turn them on.")
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(token.strip(), settings.METRICS_TOKEN):
        detail = "Send the value of TEMBORY_METRICS_TOKEN as `Authorization: Bearer TOKEN`."
        return _error(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})
    return HttpResponse(exposition(), content_type="text/plain; version=0.0.4; charset=utf-8")


def _error(status: int, code: str, detail: str, headers: dict[str, str] | None = None) -> JsonResponse:
    return JsonResponse({"detail": detail, "code": code, "field": None}, status=status, headers=headers)


urlpatterns = [
    re_path(r"^healthz/?$", healthz, name="healthz"),
    re_path(r"^metrics/?$", metrics, name="metrics"),
]
