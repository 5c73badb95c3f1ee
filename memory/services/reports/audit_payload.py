"""Threads and executions as the API and the exports give them."""

from datetime import datetime
from typing import Any, get_args

from django.db.models import Prefetch, QuerySet

from memory.engine.errors import Refusal
from memory.engine.records import Basis
from memory.engine.requests.readers import read_uuid
from memory.engine.requests.shapes import Member, member, render, shape
from memory.engine.snapshot import Status
from memory.engine.tools.output import parse_output
from memory.engine.values import JsonObject
from memory.models.executions import Execution, Load, SaveStatus
from memory.models.findings import Finding
from memory.models.projects import Project
from memory.models.tool_events import ToolEvent
from memory.services.agents.versions import prompt_as_sent
from memory.services.findings.recording import finding_json
from memory.services.turns.visual import execution_visual


def _of_load(kind: object, attribute: str, description: str = "") -> Member:
    return member(
        kind, description, source=lambda execution: getattr(getattr(execution, "load", None), attribute, None)
    )


def _extra(name: str, description: str) -> Member:
    return member(Any, description, source=lambda execution: execution.extras.get(name))


def _contact_id(execution: Execution) -> str | None:
    contact = execution.contact or (None if execution.thread.is_group else execution.thread.contact)
    return contact.external_id if contact else None


def _feedback(execution: Execution) -> JsonObject | None:
    return {"rating": execution.rating, "comment": execution.feedback_comment} if execution.rating else None


def _agent(execution: Execution) -> JsonObject | None:
    if (version := execution.agent_version) is None:
        return None
    given = {name: getattr(version, name) or None for name in ("name", "version", "model", "tools")}
    return given | {"systemPrompt": prompt_as_sent(execution) or None, "promptTemplate": version.template or None}


def _visual(execution: Execution) -> JsonObject:
    load: Load | None = getattr(execution, "load", None)
    return execution_visual(execution, load.visual if load else None, list(execution.tool_events.all()))


MESSAGE = shape(role=str, content=member(str, source="text"))
VISUAL = shape(
    schema=str, **dict.fromkeys(("sentToAgent", "slm", "memory", "conversation", "tools", "io", "save"), JsonObject)
)
FINDING = shape(
    code=str,
    severity=str,
    source=member(str, enum=Finding.Source.values),
    message=str,
    evidence=list[JsonObject],
    fix=str,
)
_BASIS = shape(**{name: member(str, source=f"{name}_basis", enum=list(get_args(Basis))) for name in ("kind", "status")})
TOOL_CALL = shape(
    name=str,
    callId=str | None,
    input=Any,
    kind=member(str, enum=["read", "side_effect"]),
    status=member(str, enum=list(get_args(Status))),
    basis=member(_BASIS, "Why the kind and the status were judged so.", source=lambda event: event),
    parent=member(int | None, "For a call made by a sub-agent or sub-workflow, that call's position in this list."),
    **dict.fromkeys(("nodeType", "operation", "description"), str | None),
    error=str | None,
    inputHash=str,
    facts=member([shape(key=str, value=str, path=str, origin=str)], source=lambda event: event.memo["facts"]),
    capturedAt=datetime,
    toolTimestamp=member(datetime | None, "The time that the result itself states."),
    startedAt=datetime | None,
    durationMs=int | None,
)
_WHOLE_TOOL_CALL = TOOL_CALL | shape(
    output=member(Any, "As it came."),
    outputParsed=member(Any, "Unwrapped.", source=lambda event: parse_output(event.output)),
)
# A list's row leaves out the long parts: the context and the tools' results.
EXECUTION_ROW = shape(
    id=member(str, source=lambda execution: str(execution.public_id)),
    threadId=member(str | None, source="thread.external_id"),
    scope=member(str, source="thread.scope"),
    namespace=member(str | None, source="thread.namespace"),
    contactId=member(str | None, source=_contact_id),
    turn=int,
    **dict.fromkeys(("runId", "workflowId", "nodeId", "messageId", "runUrl"), str | None),
    **dict.fromkeys(("at", "loadedAt", "savedAt"), datetime | None),
    durationMs=int | None,
    status=member(str, source="save_status", enum=SaveStatus.values),
    **dict.fromkeys(("matchedBy", "input", "output", "withheldOutput", "error"), str | None),
    gate=member(
        JsonObject | None, "Its `next`, `reason` and `findings`.", source=lambda execution: execution.gate or None
    ),
    handedOff=bool,
    messages=[MESSAGE],
    tags=list[str],
    usage=JsonObject,
    agentVersion=member(str | None, source="agent_version.version"),
    model=str | None,
    cost=member(float | None, "In US dollars. Null when no price is known."),
    feedback=member(JsonObject | None, "Its `rating` and `comment`.", source=_feedback),
    toolCalls=member([TOOL_CALL], source="tool_events.all"),
    findings=member([FINDING], source=lambda execution: map(finding_json, execution.findings.all())),
    visual=member(VISUAL, source=_visual),
)
EXECUTION = EXECUTION_ROW | shape(
    toolCalls=member([_WHOLE_TOOL_CALL], source="tool_events.all"),
    context=_of_load(str | None, "context", "The exact string that load returned."),
    settings=_of_load(JsonObject | None, "settings", "The settings that built it."),
    manifest=_of_load(JsonObject | None, "manifest", "What went in, what stayed out and why."),
    engineVersion=_of_load(str | None, "engine_version"),
    agent=member(JsonObject | None, "As a save gives it. `{{ memory }}` stands for the context.", source=_agent),
    metadata=_extra("metadata", "As the save gave it."),
    recordedPrompt=_extra("recordedPrompt", "The prompt that the model really got."),
    warnings=member(list[str], source=lambda execution: execution.extras.get("warnings", [])),
)
THREAD = shape(
    threadId=member(str | None, source="external_id"),
    scope=str,
    **dict.fromkeys(("namespace", "workflowId", "nodeId", "runId"), str | None),
    contactId=member(str | None, source="contact.external_id"),
    name=member(str | None, source="person_name"),
    group=member(bool, source="is_group"),
    turns=member(int, source="last_turn"),
    messageCount=int,
    closedConversations=int,
    preview=str,
    attendantUntil=member(datetime | None, "An attendant has the thread until then."),
    waitingSince=member(datetime | None, "Since when a received message has had no answer."),
    createdAt=datetime,
    lastActiveAt=datetime,
)


def get_execution(project: Project, execution_id: object) -> Execution:
    public_id = read_uuid(str(execution_id))
    execution = Execution.objects.select_related("thread").filter(public_id=public_id).first() if public_id else None
    if execution is None or execution.project_id != project.pk:
        raise Refusal("This project has no execution with this id.", code="not_found", field="id", status=404)
    execution.thread.project = project
    return execution


def with_payload_parts(executions: QuerySet[Execution], *, whole: bool = True) -> QuerySet[Execution]:
    """Fetches what `execution_json` reads, in a fixed number of queries."""
    events, loads = ToolEvent.objects.defer("evidence"), Load.objects.all()
    if not whole:
        events, loads = events.defer("evidence", "output"), loads.only("visual")
    return executions.prefetch_related(
        "thread__project",
        "thread__contact",
        "contact",
        "agent_version",
        Prefetch("tool_events", events),
        Prefetch("load", loads),
        Prefetch("findings", Finding.objects.order_by("pk")),
    )


def execution_json(execution: Execution) -> JsonObject:
    """The audit payload."""
    return {**render(EXECUTION, execution), **execution.extras}
