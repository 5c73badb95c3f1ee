"""Reading what is stored: the key itself, threads and executions."""

from typing import get_args

from django.http import HttpResponse
from rest_framework.request import Request

from memory.api import shapes
from memory.api.base import ApiView, reply, routes
from memory.api.openapi import documented, many, page_of, shape
from memory.engine.findings import SEVERITY
from memory.engine.intent import Intent
from memory.engine.requests.bodies import unknown_fields
from memory.engine.requests.filters import Filters, read_filters
from memory.engine.requests.names import ALIASES
from memory.engine.snapshot import Status
from memory.engine.values import JsonObject, iso
from memory.models.executions import Execution, SaveStatus
from memory.models.findings import Finding
from memory.models.threads import Thread
from memory.services.reports.audit_payload import execution_json, get_execution, thread_json, with_payload_parts
from memory.services.reports.listing import filter_executions, filter_threads

_LIST_QUERY = shapes.FILTERS | shapes.PAGING
_WHOAMI = {"project": "string", "projectName": "string", "keyName": "string", "permissions": many("string")}


class WhoamiView(ApiView):
    permission = None

    @documented("Test a key", tag="Keys", reply=shape(_WHOAMI | {"expiresAt": "string?"}))
    def get(self, request: Request) -> HttpResponse:
        return reply(
            {
                "project": self.project.slug,
                "projectName": self.project.name,
                "keyName": self.key.name,
                "permissions": self.key.permissions,
                "expiresAt": iso(self.key.expires_at),
            }
        )


class _ListView(ApiView):
    permission = "read"

    def filters(self) -> Filters:
        """A misspelt name widens the list and a misspelt value empties it, so both get a warning."""
        query = self.query()
        self.warnings += unknown_fields(query, {*_LIST_QUERY, *ALIASES.values()})
        filters = read_filters(query)
        for name, given, known in (
            ("finding", [filters.finding], [*SEVERITY, "any"]),
            ("findingStatus", filters.finding_statuses, Finding.Status.values),
            ("toolStatus", [filters.tool_status], get_args(Status)),
            ("saveStatus", [filters.save_status], SaveStatus.values),
            ("intent", [filters.intent], get_args(Intent)),
        ):
            if set(given) - {"", *known}:
                self.warnings.append(f"{name} has a value that matches nothing. Use one of: {', '.join(known)}.")
        return filters


class ThreadsView(_ListView):
    @documented("List threads, the latest active first", tag="Read", query=_LIST_QUERY, reply=page_of(shapes.THREAD))
    def get(self, request: Request) -> HttpResponse:
        threads = filter_threads(self.project, self.filters()).prefetch_related("contact")
        return self.page(threads, "last_active_at", self._row)

    def _row(self, thread: Thread) -> JsonObject:
        thread.project = self.project
        return thread_json(thread) | {"url": self.absolute(thread.get_absolute_url())}


class ExecutionsView(_ListView):
    @documented(
        "List executions, newest first",
        tag="Read",
        query=_LIST_QUERY,
        reply=page_of(shapes.EXECUTION),
        operation_id="executions_list",
    )
    def get(self, request: Request) -> HttpResponse:
        executions = filter_executions(self.project, self.filters()).defer("memo", "extras")
        return self.page(with_payload_parts(executions, whole=False), "at", self._row)

    def _row(self, execution: Execution) -> JsonObject:
        return execution_json(execution, whole=False) | {"url": self.absolute(execution.get_absolute_url())}


class ExecutionView(ApiView):
    permission = "read"

    @documented("Get an execution's audit payload", tag="Read", reply=shapes.EXECUTION)
    def get(self, request: Request, id: str) -> HttpResponse:
        execution = get_execution(self.project, id)
        return reply(execution_json(execution) | {"url": self.absolute(execution.get_absolute_url())})


urlpatterns = routes(
    {"whoami": WhoamiView, "threads": ThreadsView, "executions": ExecutionsView, "executions/<str:id>": ExecutionView}
)
