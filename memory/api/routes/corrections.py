"""Pinning, correcting and forgetting."""

from datetime import datetime
from typing import Annotated, get_args

from django.shortcuts import get_object_or_404

from memory.api.calls import Call
from memory.api.operations import Routes
from memory.engine.errors import Refusal
from memory.engine.requests.declaring import Field
from memory.engine.requests.names import ContactId, NamedThread, ThreadName
from memory.engine.requests.readers import Text, read_as_text
from memory.engine.requests.shapes import member, shape
from memory.engine.snapshot import Status
from memory.engine.values import Json, JsonObject, as_text, whole_number
from memory.models.corrections import Correction
from memory.models.threads import Thread
from memory.models.tool_events import ToolEvent
from memory.services.reports.audit_payload import TOOL_CALL, get_execution
from memory.services.threads.known_facts import known_facts
from memory.services.threads.locking import no_such_thread
from memory.services.threads.scopes import Scope, threads_in
from memory.services.turns.corrections import Change, make_correction, undo_correction
from memory.services.turns.verdicts import TOOL_KINDS, fix_call_status, fix_tool_kind

api = Routes(tag="Corrections", permission="manage")
CORRECTION = shape(
    id=int,
    turn=int,
    **dict.fromkeys(("target", "action", "key", "value", "replacement", "role", "madeBy"), str),
    madeAt=datetime,
    undoneBy=str | None,
    undoneAt=datetime | None,
)
_FACT = shape(
    **dict.fromkeys(("key", "value", "path", "origin"), str),
    turn=int,
    tool=str | None,
    replacedBy=str | None,
    state=member(str, enum=["current", "superseded", "pinned", "corrected", "forgotten"]),
)
FACTS = shape(
    results=member([_FACT], source=known_facts),
    next=member(None, source=lambda _: None),
    corrections=member([CORRECTION], source=lambda thread: thread.corrections.order_by("-pk")[:500]),
)


@api.get("facts", FACTS, example={"threadId": "5511900000191"})
def list_facts(call: Call, name: NamedThread, contact_id: ContactId) -> Thread:
    """List a thread's facts and corrections."""
    return _thread(call, name, contact_id)


def _read_turn(value: Json, field: str) -> int:
    if (turn := whole_number(as_text(value or 0))) is None:
        raise Refusal("turn must be a turn's number.", field=field)
    return turn


@api.post(
    "facts", CORRECTION, example={"threadId": "5511900000191", "action": "pin", "key": "bookingId", "value": "bk_9001"}
)
def correct_memory(
    call: Call,
    name: NamedThread,
    contact_id: ContactId,
    action: Annotated[str, Field(read_as_text, required=True, enum=Correction.Action.values)],
    key: Annotated[Text, "The fact's name, such as `serviceId`."],
    value: Annotated[Text, "The value to pin, correct or forget."],
    replacement: Annotated[Text, "The right value or text, for `correct`."],
    turn: Annotated[int, Field(_read_turn)],
    role: Annotated[Text, "`user`, `assistant` or `attendant`. With `turn`, names a message instead of a fact."],
) -> Correction:
    """Pin, correct or forget a fact or a message, or reset a thread.

    It takes effect at the next load. What was sent before never changes."""
    change = Change(action=action, key=key, value=value, replacement=replacement, turn=turn, role=role)
    return make_correction(thread=_thread(call, name, contact_id), change=change, actor=call.actor)


@api.delete("facts/<int:id>", CORRECTION)
def undo(call: Call, id: int) -> Correction:
    """Undo a correction."""
    correction = get_object_or_404(Correction, pk=id, thread__project=call.project)
    return undo_correction(correction=correction, actor=call.actor)


@api.post(
    "tool-kinds",
    shape(tool=str, kind=str | None),
    name="toolkind",
    example={"tool": "create_booking", "kind": "side_effect"},
)
def set_tool_kind(
    call: Call,
    tool: Text,
    kind: Annotated[
        str | None, Field(lambda value, _: value or None, enum=[*TOOL_KINDS, None]), "null undoes the fix."
    ],
) -> JsonObject:
    """Fix a tool's kind, for the whole project."""
    fix_tool_kind(project=call.project, tool=tool, kind=kind, actor=call.actor)
    return {"tool": tool, "kind": kind}


@api.post("executions/<str:id>/calls/<int:position>", TOOL_CALL, name="callstatus", example={"status": "error"})
def set_call_status(
    call: Call,
    id: str,
    position: int,
    status: Annotated[
        str | None, Field(lambda value, _: value or None, enum=[*get_args(Status), None]), "null undoes the fix."
    ],
) -> ToolEvent:
    """Say how a call really ended.

    The ledger follows at once, and this turn and the next ten are judged again."""
    return fix_call_status(
        execution=get_execution(call.project, id), position=position, status=status, actor=call.actor
    )


def _thread(call: Call, name: ThreadName, contact_id: str) -> Thread:
    named = threads_in(call.project, Scope(name, contact_id), follow_contact=False)
    if thread := named.filter(key=name.key).select_related("project").first():
        return thread
    raise no_such_thread()
