"""The API's reference, and the answer to an address that is no route."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import re_path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from memory.api.endpoints import refusal_reply, reply
from memory.api.openapi import openapi_schema
from memory.engine.errors import Refusal


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return reply(openapi_schema())


@require_safe
def docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api_docs.html")


@csrf_exempt
def no_such_route(request: HttpRequest) -> HttpResponseBase:
    detail = "There is no such route. Routes start with /api/v1/ and are listed at /api/docs."
    return refusal_reply(Refusal(detail, code="not_found", status=404))


urlpatterns = [
    re_path(r"^api/schema/?$", schema, name="api_schema"),
    re_path(r"^api/docs/?$", docs, name="api_docs"),
    re_path(r"^api(?:/|$)", no_such_route, name="api_unknown"),
]
