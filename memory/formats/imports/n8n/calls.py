"""An agent's tool calls and model use, from the runs of its sub-nodes."""

import re
from collections.abc import Sequence

from memory.engine.values import Json, JsonObject, iso, read_time
from memory.formats.imports.n8n.run_data import Execution, Run, describe, dig, number_at, object_at, objects_at, text_at

MODEL = "ai_languageModel"


def tool_calls(execution: Execution, runs: Sequence[Run], steps: Sequence[JsonObject]) -> list[JsonObject]:
    """The runs have the true outcome and times; the Agent's steps add each call's id."""
    actions = [object_at(step, "action") for step in steps]
    calls = []
    for run in runs:
        name, arguments = _name_and_input(execution, run)
        action = next((action for action in actions if action.get("tool") == name), None)
        if action is not None:
            actions.remove(action)
        # Agent 2 logs the arguments of LangChain's own tools under "query", whatever their names were.
        if arguments.keys() == {"query"}:
            arguments = object_at(action, "toolInput") or object_at(arguments, "query") or arguments
        error = describe(run.fields.get("error"))
        failed = bool(error) or run.fields.get("executionStatus") == "error"
        call = {
            "name": name,
            "id": text_at(action, "toolCallId"),
            "input": arguments,
            "output": _output(run, failed),
            "status": "error" if failed else None,
            "error": error,
            "startedAt": iso(read_time(run.start)) if run.start else None,
            "durationMs": run.end - run.start,
            "source": "runData",
        }
        calls.append({key: value for key, value in call.items() if value not in (None, "")})
    return calls


def requested_steps(agent: Run) -> list[JsonObject]:
    """Agent 3 keeps its rounds in its metadata, even when it fails or returns no steps."""
    rounds = object_at(agent.fields, "metadata", "subNodeExecutionData")
    latest = [
        {
            "tool": text_at(entry, "action", "metadata", "toolName") or _tool_name(text_at(entry, "nodeName")),
            "toolInput": dig(entry, "action", "input"),
            "toolCallId": dig(entry, "action", "id"),
        }
        for entry in objects_at(rounds, "actions")
    ]
    return [*objects_at(rounds, "metadata", "previousRequests"), *({"action": action} for action in latest)]


def own_steps(agent: Run, steps: Sequence[JsonObject]) -> list[JsonObject]:
    """With several items, Agent 3 puts the earlier rounds of one of them in the steps of all."""
    shared = objects_at(agent.fields, "metadata", "subNodeExecutionData", "metadata", "previousRequests")
    ids = {text_at(step, "action", "toolCallId") for step in shared}
    return [step for step in steps if text_at(step, "action", "toolCallId") not in ids]


def prompt_of(run: Run) -> str:
    messages = run.received(MODEL).get("messages")
    return "\n".join(text for text in messages if isinstance(text, str)) if isinstance(messages, list) else ""


def usage_of(runs: Sequence[Run]) -> JsonObject | None:
    """The sum over the model's calls. n8n estimates the figures when a provider sends none."""
    answers = [answer for run in runs for answer in run.returned(MODEL)]
    counts = [count for answer in answers if (count := answer.get("tokenUsage") or answer.get("tokenUsageEstimate"))]
    if not counts:
        return None
    names = ("promptTokens", "completionTokens", "totalTokens")
    usage: JsonObject = {name: sum(number_at(count, name) for count in counts) for name in names}
    if any("tokenUsageEstimate" in answer for answer in answers):
        usage["estimated"] = True
    return usage


def _name_and_input(execution: Execution, run: Run) -> tuple[str, JsonObject]:
    arguments = run.received("ai_tool")
    kind = execution.type_of(run.node)
    if "mcp" in kind.lower() and (tool := text_at(arguments, "tool", "name") or text_at(arguments, "tool")):
        return tool, {key: value for key, value in arguments.items() if key != "tool"}
    # Older versions of the LangChain tool nodes take their name from a field.
    parameters = object_at(execution.nodes, run.node, "parameters") if "langchain" in kind else {}
    return text_at(parameters, "name") or text_at(parameters, "toolName") or _tool_name(run.node), arguments


def _tool_name(node: str) -> str:
    return re.sub(r"[^\w-]+", "_", node, flags=re.ASCII)[:64]


def _output(run: Run, failed: bool) -> Json:
    """Until a tool ends well, n8n may show its input in the place of its output."""
    items = run.returned("ai_tool")
    if failed:
        return [{"error": describe(item["error"])} for item in items if "error" in item] or None
    return items if run.fields.get("executionStatus", "success") == "success" else None
