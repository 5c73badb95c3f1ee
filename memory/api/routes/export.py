"""The audit export."""

from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request

from memory.api import shapes
from memory.api.base import ApiView, routes
from memory.api.openapi import typed
from memory.services.export.selection import select_execution, select_matching
from memory.services.export.writing import CONTENT_TYPES, SEPARATORS, start_export
from memory.services.reports.audit_payload import get_execution

_EXPORT_QUERY = shapes.FILTERS | {
    "format": typed("string", "Only JSONL is signed and can be imported.", enum=list(CONTENT_TYPES), default="jsonl"),
    "id": typed("string", "One execution, instead of the filters."),
    "separator": typed("string", "For CSV.", enum=list(SEPARATORS), default="comma"),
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


urlpatterns = routes({"export": ExportView})
