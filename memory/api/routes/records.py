"""Reading what is stored: the key itself, threads and executions."""

from datetime import datetime
from typing import get_args

from django.db.models import QuerySet

from memory.api.calls import Call
from memory.api.operations import Routes
from memory.engine.findings import SEVERITY
from memory.engine.intent import Intent
from memory.engine.requests.filters import Filters
from memory.engine.requests.shapes import Link, member, shape
from memory.engine.snapshot import Status
from memory.engine.values import JsonObject
from memory.models.executions import Execution, SaveStatus
from memory.models.findings import Finding
from memory.models.keys import ApiKey
from memory.models.threads import Thread
from memory.services.reports import audit_payload
from memory.services.reports.listing import filter_executions, filter_threads

api = Routes(tag="Read", permission="read")
URL = shape(url=member(Link, "Its page in the dashboard.", source="get_absolute_url"))
KEY = shape(
    project=member(str, source="project.slug"),
    projectName=member(str, source="project.name"),
    keyName=member(str, source="name"),
    permissions=list[str],
    expiresAt=datetime | None,
)


@api.get("whoami", KEY, permission=None)
def whoami(call: Call) -> ApiKey:
    """Test a key."""
    return call.key


@api.get("threads", audit_payload.THREAD | URL, paged_by="last_active_at")
def list_threads(call: Call, filters: Filters) -> QuerySet[Thread]:
    """List threads, the latest active first."""
    call.warnings += _misspelt_values(filters)
    return filter_threads(call.project, filters).prefetch_related("contact", "project")


@api.get("executions", audit_payload.EXECUTION_ROW | URL, paged_by="at")
def list_executions(call: Call, filters: Filters) -> QuerySet[Execution]:
    """List executions, newest first."""
    call.warnings += _misspelt_values(filters)
    executions = filter_executions(call.project, filters).defer("memo", "extras")
    return audit_payload.with_payload_parts(executions, whole=False)


@api.get("executions/<str:id>", audit_payload.EXECUTION | URL)
def get_execution(call: Call, id: str) -> JsonObject:
    """Get an execution's audit payload."""
    execution = audit_payload.get_execution(call.project, id)
    return audit_payload.execution_json(execution) | {"url": call.origin + execution.get_absolute_url()}


def _misspelt_values(filters: Filters) -> list[str]:
    """Such a value empties the list, which could pass for a true answer."""
    choices = (
        ("finding", [filters.finding], [*SEVERITY, "any"]),
        ("findingStatus", filters.finding_statuses, Finding.Status.values),
        ("toolStatus", [filters.tool_status], get_args(Status)),
        ("saveStatus", [filters.save_status], SaveStatus.values),
        ("intent", [filters.intent], get_args(Intent)),
    )
    return [
        f"{name} has a value that matches nothing. Use one of: {', '.join(known)}."
        for name, given, known in choices
        if set(given) - {"", *known}
    ]
