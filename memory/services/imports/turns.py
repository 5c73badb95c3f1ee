"""Saves one imported turn, into the execution that Tembory already has for it if there is one."""

from datetime import timedelta

from django.conf import settings

from memory.engine.errors import Refusal
from memory.engine.requests.names import NAME_FIELDS
from memory.engine.requests.readers import read_uuid
from memory.engine.requests.turns import SaveRequest, read_save
from memory.engine.values import Cleaner, JsonObject, gettext_noop, is_deeper_than, read_time
from memory.formats.imports.results import Remarks, Turn
from memory.models.executions import Execution, SaveStatus
from memory.models.imports import Import
from memory.models.projects import Project
from memory.services.imports.cross_source_match import link_to_other_source
from memory.services.imports.time_order import estimated_time, id_from_earlier_import
from memory.services.turns.save import save_turn

_SAME_RUN_WITHIN = timedelta(hours=1)
# A refusal's own words can quote the customer's data, which a report must not keep.
_REASONS = {
    "broken_expression": gettext_noop(
        'Its session or user id is left over from a broken expression, like "undefined".'
    ),
    "missing_id": gettext_noop("The row has no session id."),
    "shared_thread": gettext_noop("Another user already has this session, and two customers never share a memory."),
    "message_id_reused": gettext_noop("The thread already has another message with this id or time."),
    "too_many_tool_calls": gettext_noop("The turn has more tool calls than the server allows."),
    "too_deep": gettext_noop("It is nested too deeply."),
}
_OLDER = gettext_noop("The thread already had newer turns. This one is placed before them in the agent's memory.")
_OTHER_TIME = gettext_noop(
    "The turn was already there with another time, which it keeps. To change the time zone of an import, "
    "erase its threads and import the file again."
)
_BAD_ID = gettext_noop("One of its ids is too long, or is not text.")
_BAD_CALL = gettext_noop("One of its tool calls has no name, or is not in a known form.")


def import_turn(record: Import, turn: Turn) -> None:
    """Counts the outcome in `record`. Only a database that is down stops an import."""
    try:
        if is_deeper_than(turn.body, settings.MAX_NESTING):
            raise Refusal("The turn is nested too deeply.", code="too_deep")
        body = _with_stored_thread(record.project, Cleaner().value(turn.body))
        request = _request_for(record.project, body)
        saved = save_turn(project=record.project, request=request, imported=True)
    except Refusal as refusal:
        if refusal.status == 503:
            raise
        fallback = _BAD_ID if refusal.field in (*NAME_FIELDS, "messageId") else _BAD_CALL
        Remarks(record.skips).add(_REASONS.get(refusal.code, fallback), turn.place)
    else:
        status, at = saved.execution.save_status, saved.execution.at
        if saved.matched_by == "new" and at < saved.execution.thread.last_active_at:
            Remarks(record.notes).add(_OLDER, turn.place)
        elif saved.matched_by == "messageId" and "runId" not in body and request.at not in (None, at):
            Remarks(record.notes).add(_OTHER_TIME, turn.place)
        record.saved += status == SaveStatus.SAVED
        record.merged += status == SaveStatus.MERGED
        record.duplicate += status == SaveStatus.DUPLICATE


def add_to_stored_turn(project: Project, turn: Turn) -> None:
    """Never starts a turn, so it cannot bring back what was erased."""
    body = _with_stored_thread(project, Cleaner().value(turn.body))
    if "id" in body:
        # The version stores the prompt once, and the load has the context.
        save_turn(project=project, request=_request_for(project, body | {"recordedPrompt": None}), imported=True)


def _request_for(project: Project, body: JsonObject) -> SaveRequest:
    previous_id = body.pop("previousId", None)
    request = read_save(body, max_calls=settings.MAX_TOOL_CALLS)
    if earlier_id := id_from_earlier_import(project, request):
        return read_save({**body, "messageId": earlier_id}, max_calls=settings.MAX_TOOL_CALLS)
    link_to_other_source(project, request)
    estimate = estimated_time(project, request, previous_id=previous_id)
    return read_save(body | estimate, max_calls=settings.MAX_TOOL_CALLS) if estimate else request


def _with_stored_thread(project: Project, body: JsonObject) -> JsonObject:
    """A workflow can name its thread in ways that no reader could follow, so the stored execution has the last word."""
    load_id = read_uuid(body.pop("id", None))
    if "runId" not in body:
        return body
    executions = Execution.objects.filter(project=project).select_related("thread")
    known = executions.filter(public_id=load_id, run_id__in=("", body["runId"])).first() if load_id else None
    if known is None and body.get("isOnlyTurn"):
        # Not narrowed by project in SQL, so that the planner takes the index of run ids.
        same_id = Execution.objects.filter(run_id=body["runId"]).select_related("thread")[:50]
        same_run = [found for found in same_id if found.project_id == project.pk and _is_same_run(found, body)]
        known = same_run[0] if len(same_run) == 1 else None
    if known is None:
        return body
    thread = known.thread
    names = {"workflowId": thread.workflow_id, "nodeId": thread.node_id, "runId": thread.run_id}
    return {
        **body,
        **{name: value for name, value in names.items() if value},
        "id": str(known.public_id),
        "threadId": thread.external_id,
        "scope": thread.scope,
        "namespace": thread.namespace,
        "contactId": None,
        "input": known.input or body.get("input"),
    }


def _is_same_run(execution: Execution, body: JsonObject) -> bool:
    """Two n8n servers count their executions alike, so the id alone proves nothing."""
    if execution.workflow_id and body.get("workflowId"):
        return bool(execution.workflow_id == body["workflowId"])
    if execution.thread.external_id == body.get("threadId"):
        return execution.node_id in ("", body.get("nodeId"))
    at = read_time(body.get("at"))
    is_close = at is not None and abs(execution.at - at) < _SAME_RUN_WITHIN
    return is_close and bool(execution.input) and execution.input == body.get("input")
