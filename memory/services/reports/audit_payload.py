"""Threads and executions as the API and the exports give them."""

from collections.abc import Sequence

from django.db.models import Prefetch, QuerySet

from memory.engine.errors import Refusal
from memory.engine.requests.turns import read_uuid
from memory.engine.tools.output import parse_output
from memory.engine.values import JsonObject, iso
from memory.models.executions import Execution, Load
from memory.models.findings import Finding
from memory.models.projects import Project
from memory.models.threads import Thread
from memory.models.tool_events import ToolEvent
from memory.services.findings.recording import finding_json
from memory.services.turns.visual import execution_visual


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
        Prefetch("tool_events", events),
        Prefetch("load", loads),
        Prefetch("findings", Finding.objects.order_by("pk")),
    )


def execution_json(execution: Execution, *, whole: bool = True) -> JsonObject:
    """The audit payload. Lists leave out the long parts: the context and the tools' results."""
    load: Load | None = getattr(execution, "load", None)
    events: Sequence[ToolEvent] = list(execution.tool_events.all())
    thread = execution.thread
    contact = execution.contact or (None if thread.is_group else thread.contact)
    payload = {
        "id": str(execution.public_id),
        "threadId": thread.external_id or None,
        "scope": thread.scope,
        "namespace": thread.namespace or None,
        "contactId": contact.external_id if contact else None,
        "turn": execution.turn,
        "runId": execution.run_id or None,
        "workflowId": execution.workflow_id or None,
        "nodeId": execution.node_id or None,
        "messageId": execution.message_id or None,
        "runUrl": execution.run_url or None,
        "at": iso(execution.at),
        "loadedAt": iso(execution.loaded_at),
        "savedAt": iso(execution.saved_at),
        "durationMs": execution.duration_ms,
        "status": execution.save_status,
        "matchedBy": execution.matched_by or None,
        "input": execution.input or None,
        "output": execution.output or None,
        "error": execution.error or None,
        "messages": [{"role": message.role, "content": message.text} for message in execution.messages],
        "tags": execution.tags,
        "usage": execution.usage,
        "feedback": {"rating": execution.rating, "comment": execution.feedback_comment} if execution.rating else None,
        "toolCalls": [event_json(event, whole=whole) for event in events],
        "findings": [finding_json(finding) for finding in execution.findings.all()],
        "visual": execution_visual(execution, load.visual if load else None, events),
    }
    if not whole:
        return payload
    sent = {
        "context": load.context if load else None,
        "settings": load.settings if load else None,
        "manifest": load.manifest if load else None,
        "engineVersion": load.engine_version if load else None,
    }
    return {**payload, **sent, "metadata": None, "recordedPrompt": None, "warnings": [], **execution.extras}


def event_json(event: ToolEvent, *, whole: bool) -> JsonObject:
    call = {
        "name": event.name,
        "callId": event.call_id or None,
        "input": event.input,
        "kind": event.kind,
        "status": event.status,
        "error": event.error or None,
        "inputHash": event.input_hash,
        "facts": event.memo["facts"],
        "capturedAt": iso(event.captured_at),
        "toolTimestamp": iso(event.tool_timestamp or event.started_at),
        "startedAt": iso(event.started_at),
        "durationMs": event.duration_ms,
    }
    return call | {"output": event.output, "outputParsed": parse_output(event.output)} if whole else call


def thread_json(thread: Thread) -> JsonObject:
    return {
        "threadId": thread.external_id or None,
        "scope": thread.scope,
        "namespace": thread.namespace or None,
        "workflowId": thread.workflow_id or None,
        "nodeId": thread.node_id or None,
        "runId": thread.run_id or None,
        "contactId": thread.contact.external_id if thread.contact else None,
        "name": thread.person_name or None,
        "group": thread.is_group,
        "turns": thread.last_turn,
        "messageCount": thread.message_count,
        "closedConversations": thread.closed_conversations,
        "preview": thread.preview,
        "createdAt": iso(thread.created_at),
        "lastActiveAt": iso(thread.last_active_at),
    }
