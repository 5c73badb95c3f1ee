"""Export and erasure."""

from django.http import HttpResponse, StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request

from memory.api import shapes
from memory.api.base import ApiView, reply, routes
from memory.api.openapi import documented, shape, typed
from memory.engine.names import NAME_FIELDS
from memory.services.audit_payload import get_execution
from memory.services.erasure.erasing import erase, named_target
from memory.services.export.selection import select_execution, select_matching
from memory.services.export.writing import CONTENT_TYPES, SEPARATORS, start_export

_EXPORT_QUERY = shapes.FILTERS | {
    "format": typed("string", "Only JSONL is signed and can be imported.", enum=list(CONTENT_TYPES), default="jsonl"),
    "id": typed("string", "One execution, instead of the filters."),
    "separator": typed("string", "For CSV.", enum=list(SEPARATORS), default="comma"),
}
_ERASED = shape(
    {"erased": typed("boolean", "False when the project held nothing under that id.")}
    | dict.fromkeys(("threads", "executions", "contacts", "refusedRequests"), "integer")
    | {"warnings": shapes.WARNINGS}
)
_ERASURE_WARNINGS = {
    None: "Nothing was erased: this project holds nothing under that id.",
    "queued": "Stray bytes may stay in the database file for about a minute, until it is compacted.",
    "manual": "Stray bytes may stay in the database file. It is large, so run `tembory compact` at a quiet time.",
}


class ExportView(ApiView):
    permission = "read"

    @extend_schema(
        summary="Export executions",
        description="Streams the audit payload of each execution that matches, by thread and turn.",
        tags=["Read"],
        parameters=[
            OpenApiParameter(name, schema, description=schema.get("description", ""))
            for name, schema in _EXPORT_QUERY.items()
        ],
        responses={(200, kind.partition(";")[0]): typed("any") for kind in CONTENT_TYPES.values()},
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        query = self.query()
        one = get_execution(self.project, query["id"]) if "id" in query else None
        export = start_export(
            selection=select_execution(one) if one else select_matching(self.project, query),
            file_format=query.get("format", "").lower() or "jsonl",
            separator=query.get("separator") or "comma",
            actor=self.actor,
        )
        return StreamingHttpResponse(export.chunks, headers=export.headers)


class EraseView(ApiView):
    permission = "manage"

    @documented(
        "Erase a thread or a contact",
        description="`threadId` alone erases every thread that bears it. `contactId` erases the contact, the ids "
        "linked to it, their threads and their turns in groups. Earlier backups and exports are beyond its reach.",
        tag="Manage",
        body=shape({name: schema for name, schema in shapes.THREAD_NAME.items() if name != "group"}),
        reply=_ERASED,
    )
    def post(self, request: Request) -> HttpResponse:
        erased = erase(target=named_target(self.project, self.body(NAME_FIELDS)), actor=self.actor)
        if warning := _ERASURE_WARNINGS.get(erased.compaction):
            self.warnings.append(warning)
        counts = {"threads": erased.threads, "executions": erased.executions, "contacts": erased.contacts}
        return reply(
            {"erased": erased.anything, **counts, "refusedRequests": erased.refusals, "warnings": self.warnings}
        )


urlpatterns = routes({"export": ExportView, "erase": EraseView})
