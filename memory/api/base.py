"""What every API route shares: the key, the body, JSON replies and JSON errors."""

import logging
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar, TypeVar

import msgspec
from django.conf import settings
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import URLPattern, path
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.request import Request
from rest_framework.views import APIView

from memory.api.reading import parse_body, read_raw_body
from memory.engine.errors import Refusal
from memory.engine.requests.bodies import camel_case, unknown_fields
from memory.engine.requests.names import blank_names
from memory.engine.requests.turns import read_limit
from memory.engine.values import Cleaner, Json, JsonObject, clean_text
from memory.models.keys import ApiKey
from memory.models.projects import Project
from memory.services.access.keys import authenticate
from memory.services.store.paging import newest_page
from memory.services.store.transactions import STORAGE_ERRORS, storage_unavailable

M = TypeVar("M", bound=Model)
MAX_PAGE = 200
_encode = msgspec.json.Encoder().encode
logger = logging.getLogger("tembory.api")


def reply(data: Json, status: int = 200) -> HttpResponse:
    return HttpResponse(_encode(data), content_type="application/json", status=status)


def refusal_reply(refusal: Refusal) -> HttpResponse:
    field = refusal.field and clean_text(refusal.field)
    response = reply({"detail": clean_text(refusal.detail), "code": refusal.code, "field": field}, refusal.status)
    if refusal.status in (429, 503):
        response["Retry-After"] = max(refusal.retry_after, 1)
    if refusal.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def routes(views: Mapping[str, type["ApiView"]]) -> list[URLPattern]:
    """Each route with and without its trailing slash: n8n turns a redirected POST into an empty GET."""
    return [
        path(route + slash, view.as_view(), name=f"api_{view.__name__.removesuffix('View').lower()}")
        for route, view in views.items()
        for slash in ("/", "")
    ]


class ApiView(APIView):
    """Handlers return `reply(...)` and raise `Refusal`."""

    # What the key must be allowed: one permission, one for each method, or None for any valid key.
    permission: ClassVar[str | Mapping[str, str] | None] = "manage"
    authentication_classes = permission_classes = throttle_classes = parser_classes = ()
    key: ApiKey
    project: Project
    warnings: list[str]
    # The body as it came and as it was read, as far as either got.
    raw = b""
    fields: JsonObject

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        self.warnings, self.fields = [], {}
        self.key = authenticate(self.token)
        self.project = self.key.project
        method = "GET" if request.method == "HEAD" else str(request.method)
        needed = self.permission.get(method) if isinstance(self.permission, Mapping) else self.permission
        if needed and needed not in self.key.permissions:
            raise Refusal(
                f'This key lacks the "{needed}" permission. Create a key that has it on the API keys page.',
                code="permission_denied",
                status=403,
            )

    @property
    def token(self) -> str:
        scheme, _, bearer = self.request.META.get("HTTP_AUTHORIZATION", "").strip().partition(" ")
        token = bearer.strip() if scheme.lower() == "bearer" else self.request.META.get("HTTP_X_API_KEY", "").strip()
        if not token:
            raise Refusal(
                'No API key was sent. Send the header "Authorization: Bearer KEY" or "X-API-Key: KEY".',
                code="missing_key",
                status=401,
            )
        return str(token)

    @property
    def actor(self) -> str:
        """Who acted, for the audit log."""
        return f"key {self.key.name}"

    def body(self, known: Collection[str]) -> JsonObject:
        """The body's fields, in camelCase. Those outside `known` are named in `self.warnings`."""
        self.raw = read_raw_body(self.request)
        self.fields, warnings = parse_body(self.request, self.raw)
        self.warnings += [*warnings, *unknown_fields(self.fields, known)]
        self.warnings += [f"{name} is empty and was ignored." for name in blank_names(self.fields) if name in known]
        return self.fields

    def query(self) -> JsonObject:
        query = {camel_case(name): value for name, value in Cleaner().value(self.request.GET.dict()).items()}
        if blank := [name for name in blank_names(query) if name != "namespace"]:
            detail = f"{blank[0]} is empty, which would match everyone. Give it a value, or leave it out."
            raise Refusal(detail, code="missing_id", field=blank[0])
        return query

    def absolute(self, address: str) -> str:
        return (settings.PUBLIC_URL or f"{self.request.scheme}://{self._host()}") + address

    def page(self, rows: QuerySet[M], time_field: str, as_json: Callable[[M], JsonObject]) -> HttpResponse:
        """A list's reply, newest first."""
        query = self.query()
        limit = read_limit(query.get("limit"), 50, MAX_PAGE)
        found, cursor = newest_page(rows, time_field, cursor=query.get("cursor", ""), limit=limit)
        following = self.request.GET.copy()
        following["cursor"] = cursor or ""
        next_url = self.absolute(f"{self.request.get_full_path().partition('?')[0]}?{following.urlencode()}")
        page: JsonObject = {"results": [as_json(row) for row in found], "next": next_url if cursor else None}
        return reply(page | {"warnings": self.warnings} if self.warnings else page)

    def handle_exception(self, exc: Exception) -> Any:
        refusal = _as_refusal(exc, str(self.request.method), self.allowed_methods)
        self.refused(refusal)
        return refusal_reply(refusal)

    def refused(self, refusal: Refusal) -> None:
        """Called for every request that is turned away."""

    def options(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return reply({"methods": self.allowed_methods})

    def _host(self) -> str:
        # Not get_host(), which rejects the underscores that Docker's host names may have.
        meta = self.request.META
        return clean_text(meta.get("HTTP_HOST") or f"{meta['SERVER_NAME']}:{meta['SERVER_PORT']}".removesuffix(":80"))


def _as_refusal(error: Exception, method: str, methods: list[str]) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, STORAGE_ERRORS):
        return storage_unavailable()
    if isinstance(error, Http404):
        return Refusal("This project has no such object.", code="not_found", status=404)
    if isinstance(error, MethodNotAllowed):
        detail = f"This route takes {' or '.join(name for name in methods if name not in ('HEAD', 'OPTIONS'))}."
        if method == "GET" and "POST" in methods:
            detail += " If you did send a POST, a redirect changed it: use the final address."
        return Refusal(detail, code="method_not_allowed", status=405)
    logger.error("A request failed.", exc_info=error)
    return Refusal("The server failed. Its log has the cause, under this X-Request-Id.", code="failed", status=500)
