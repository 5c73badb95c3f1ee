"""Explain, diff and replay: what an execution was sent, and why."""

from typing import Annotated, Any, get_args

from memory.api.calls import Call
from memory.api.operations import Routes
from memory.engine.context.budget import Reason
from memory.engine.debugger.diff import CHANGES
from memory.engine.requests.declaring import Field
from memory.engine.requests.readers import Text, read_object
from memory.engine.requests.shapes import member, shape
from memory.engine.requests.turns import SETTINGS
from memory.engine.values import JsonObject
from memory.services.debugger.explain import diff, explain
from memory.services.debugger.replay import CAUSES, replay
from memory.services.reports.audit_payload import get_execution

api = Routes(tag="Debugger", permission="read")
_SOURCE = shape(turn=int | None, tool=str | None, path=str | None, origin=str, excerpt=str)
EXPLAINED = shape(
    value=str,
    inContext=bool,
    loaded=member(bool, "False when the turn had no load, and so no context."),
    blocks=member(list[str], "The blocks that held the value."),
    reason=member(str | None, "Why it was not sent.", enum=[*get_args(Reason), None]),
    message=str,
    sources=member([_SOURCE], "Where memory had it before this load: tool results first, newest first."),
    seenLater=member([_SOURCE], "Where it is in this turn, or in a turn that was saved after this load."),
    replacedBy=member(JsonObject | None, "The `value`, `turn` and `tool` that had replaced it."),
    keptBy=member(JsonObject | None, "The least change of settings that would have sent it. Pass it to replay."),
    fix=str | None,
)
_ITEM = shape(block=str, label=str, value=str, before=str, after=str, turn=int | None, data=JsonObject)
_CHANGES = shape(**dict.fromkeys(CHANGES, [_ITEM]))
_BLOCK = shape(block=str, state=member(str, enum=[*CHANGES, "same"]), charsBefore=int, chars=int, **_CHANGES)
_DIFF = shape(**_CHANGES, blocks=[_BLOCK])
SINCE_PREVIOUS = _DIFF | shape(
    turn=int,
    previousTurn=int | None,
    loaded=bool,
    settings=member([shape(name=str, before=Any, after=Any)], "The settings that changed."),
)
REPLAYED = shape(
    context=str,
    identical=bool,
    differsBecause=member([member(str, enum=list(CAUSES))], "Empty when the context is identical."),
    notes=member(list[str], "The same, in words."),
    settings=JsonObject,
    chars=int,
    originalChars=int,
    manifest=JsonObject,
    diff=_DIFF,
)


@api.get("executions/<str:id>/explain", EXPLAINED)
def explain_value(
    call: Call, id: str, value: Annotated[Text, "An id or any text. Case and accents are ignored."]
) -> JsonObject:
    """Ask whether a value was in the context, where it came from, and why it was left out."""
    return explain(execution=get_execution(call.project, id), value=value)


@api.get("executions/<str:id>/diff", SINCE_PREVIOUS)
def diff_execution(call: Call, id: str) -> JsonObject:
    """See what entered, left and changed since the previous load."""
    return diff(execution=get_execution(call.project, id))


@api.post("executions/<str:id>/replay", REPLAYED, example={"settings": {"maxChars": 4000}})
def replay_execution(
    call: Call, id: str, settings: Annotated[JsonObject, Field(read_object, kind=SETTINGS)]
) -> JsonObject:
    """Build a past context again.

    The thread is read as it was at that load. `settings` overrides the load's own. Stores nothing."""
    return replay(execution=get_execution(call.project, id), settings=settings)
