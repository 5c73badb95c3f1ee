"""What load balancers and monitors ask for. Neither takes a project's key."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import re_path
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache

from memory.api.endpoints import refusal_reply
from memory.engine.errors import Refusal
from memory.services.reports.metrics import exposition
from memory.services.store.transactions import STORAGE_ERRORS, storage_unavailable
from memory.services.upkeep import health


@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        health.check_storage()
        warnings = health.warnings()
    except Refusal as refusal:
        return refusal_reply(refusal)
    except STORAGE_ERRORS:
        return refusal_reply(storage_unavailable())
    return JsonResponse({"status": "ok", "warnings": warnings} if warnings else {"status": "ok"})


@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        detail = "Metrics are off. Set TEMBORY_METRICS_TOKEN to turn them on."
        return refusal_reply(Refusal(detail, code="not_found", status=404))
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(token.strip(), settings.METRICS_TOKEN):
        detail = "Send the value of TEMBORY_METRICS_TOKEN as `Authorization: Bearer TOKEN`."
        return refusal_reply(Refusal(detail, code="unauthorized", status=401))
    return HttpResponse(exposition(), content_type="text/plain; version=0.0.4; charset=utf-8")


urlpatterns = [
    re_path(r"^healthz/?$", healthz, name="healthz"),
    re_path(r"^metrics/?$", metrics, name="metrics"),
]
