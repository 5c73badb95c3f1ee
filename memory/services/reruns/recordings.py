"""Gathering what a past turn saw and could call."""

from memory.engine.agents.rerun import Recording, schema_like
from memory.engine.errors import Refusal
from memory.engine.settings import resolve_settings
from memory.engine.snapshot import Kind
from memory.engine.values import JsonObject, gettext_noop
from memory.models.executions import Execution
from memory.models.tool_events import ToolEvent, latest_calls
from memory.services.agents.versions import best_known_prompt
from memory.services.debugger.replay import PastLoad
from memory.services.findings.history import StoredHistory
from memory.services.findings.recording import as_turn

_TURNS_LOOKED_AT = 5000
_MOST_TOOLS = 40
_EARLIER_CHARS = 200_000


def record(execution: Execution, settings: JsonObject) -> Recording:
    """With `settings`, the context is built again under them."""
    if not execution.input.strip():
        raise Refusal(
            gettext_noop("This turn has no message from the customer to answer."), code="no_input", status=409
        )
    past, history, events = PastLoad(execution), StoredHistory(execution), list(execution.tool_events.all())
    is_as_sent = past.load and not settings
    context = past.context if is_as_sent else past.rebuild(resolve_settings(past.settings.as_json(), settings)[0]).text
    own = [call for call, event in zip(as_turn(execution, events).calls, events, strict=True) if event.parent is None]
    tools, kinds = _tools(execution, events)
    return Recording(
        number=execution.turn,
        at=execution.at,
        zone=execution.zone.key,
        input=execution.input,
        context=context,
        prompt=best_known_prompt(execution),
        tools=tools,
        tool_kinds=kinds | execution.thread.project.tool_kinds,
        own_calls=tuple(own),
        earlier_turns=tuple(history.turns()),
        earlier_calls=tuple(history.calls()),
        earlier_results=tuple(history.whole_calls()),
        earlier_text="\n".join(history.texts())[:_EARLIER_CHARS],
    )


def _tools(execution: Execution, own: list[ToolEvent]) -> tuple[tuple[JsonObject, ...], dict[str, Kind]]:
    """Those of the turn's version, or else those that the project's agents called lately."""
    recent = latest_calls(execution.project_id, _TURNS_LOOKED_AT).filter(status="success", parent=None)
    latest = dict(reversed(recent.values_list("name", "pk")))
    stated = {tool["name"]: tool for tool in (execution.agent_version.tools if execution.agent_version else ())}
    called = {event.name: event for event in own if event.parent is None}
    names = list(dict.fromkeys([*called, *(stated or latest)]))[:_MOST_TOOLS]
    examples = ToolEvent.objects.filter(pk__in=[latest[name] for name in names if name in latest]).defer("output")
    seen = {event.name: event for event in examples} | called
    tools = []
    for name in names:
        example = seen.get(name, ToolEvent(input={}))
        arguments = example.input if isinstance(example.input, dict) else {"input": ""}
        tools.append(
            {"name": name, "description": example.description or name, "parameters": schema_like(arguments)}
            | stated.get(name, {})
        )
    return tuple(tools), {name: "read" if event.kind == "read" else "side_effect" for name, event in seen.items()}
