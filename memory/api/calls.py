"""One request to the API: who sent it, and what it said."""

from collections.abc import Collection
from functools import cached_property

from django.conf import settings
from django.http import HttpRequest, QueryDict

from memory.api.reading import parse_body, read_raw_body
from memory.engine.errors import Refusal
from memory.engine.requests.bodies import camel_case, unknown_fields
from memory.engine.requests.names import blank_names
from memory.engine.requests.unknown_names import names_a_person, refuse_unknown
from memory.engine.values import Cleaner, JsonObject, clean_text
from memory.models.keys import ApiKey
from memory.models.projects import Project
from memory.services.access.keys import authenticate


class Call:
    key: ApiKey
    project: Project
    # Who acted, for the audit log.
    actor: str

    def __init__(self, http: HttpRequest) -> None:
        self.http = http
        self.warnings: list[str] = []
        # The body as it came and as it was read, as far as either got.
        self.raw = b""
        self.fields: JsonObject = {}

    def authorize(self, permission: str | None) -> None:
        scheme, _, bearer = self.http.META.get("HTTP_AUTHORIZATION", "").strip().partition(" ")
        token = bearer.strip() if scheme.lower() == "bearer" else self.http.META.get("HTTP_X_API_KEY", "").strip()
        if not token:
            detail = 'No API key was sent. Send the header "Authorization: Bearer KEY" or "X-API-Key: KEY".'
            raise Refusal(detail, code="missing_key", status=401)
        self.key = authenticate(token)
        self.project, self.actor = self.key.project, f"key {self.key.name}"
        if permission and permission not in self.key.permissions:
            detail = f'This key lacks the "{permission}" permission. Create a key that has it on the API keys page.'
            raise Refusal(detail, code="permission_denied", status=403)

    def read_body(self, accepted: Collection[str], *, strict: bool = False) -> None:
        self.raw = read_raw_body(self.http)
        self.fields, warnings = parse_body(self.http, self.raw)
        if strict:
            refuse_unknown(self.fields, accepted)
        self.warnings += [*warnings, *unknown_fields(self.fields, accepted)]
        self.warnings += [f"{name} is empty and was ignored." for name in blank_names(self.fields) if name in accepted]

    def read_query(self, accepted: Collection[str], *, strict: bool = False) -> None:
        self.fields = named_fields(self.http.GET)
        if blank := [name for name in blank_names(self.fields) if name != "namespace"]:
            detail = f"{blank[0]} is empty, which would match everyone. Give it a value, or leave it out."
            raise Refusal(detail, code="missing_id", field=blank[0])
        refuse_unknown([name for name in self.fields if strict or self._picks_someone(name, accepted)], accepted)
        self.warnings += unknown_fields(self.fields, accepted)

    def _picks_someone(self, name: str, accepted: Collection[str]) -> bool:
        """Whether an unknown filter looks meant for one customer, by its name or because its value is someone's id."""
        people = (self.project.threads, self.project.contacts)
        return name not in accepted and (
            names_a_person(name) or any(rows.filter(external_id=self.fields[name] or None).exists() for rows in people)
        )

    @cached_property
    def origin(self) -> str:
        # Not get_host(), which rejects the underscores that Docker's host names may have.
        meta = self.http.META
        host = meta.get("HTTP_HOST") or f"{meta['SERVER_NAME']}:{meta['SERVER_PORT']}".removesuffix(":80")
        return settings.PUBLIC_URL or f"{self.http.scheme}://{clean_text(host)}"

    def address(self, *, cursor: str) -> str:
        """This request's own address, for another page."""
        query = self.http.GET.copy()
        query["cursor"] = cursor
        return f"{self.origin}{self.http.get_full_path().partition('?')[0]}?{query.urlencode()}"


def named_fields(query: QueryDict) -> JsonObject:
    return {camel_case(name): value for name, value in Cleaner().value(query.dict()).items()}
