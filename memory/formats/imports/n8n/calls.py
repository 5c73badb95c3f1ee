"""An agent's tool calls and model use, from the runs of its sub-nodes."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter

from memory.engine.values import Json, JsonObject, iso, read_time
from memory.formats.imports.n8n.run_data import Execution, Run, describe, dig, number_at, object_at, objects_at, text_at

MODEL = "ai_languageModel"
_MAX_DEPTH = 5
_COUNTS = ("promptTokens", "completionTokens", "totalTokens")
# n8n leaves a parameter out of a workflow while it has its default.
_DEFAULT_OPERATIONS = {
    "googleCalendarTool": "create",
    "googleSheetsTool": "read",
    "gmailTool": "send",
    "httpRequestTool": "GET",
    "toolHttpRequest": "GET",
    "supabaseTool": "create",
    "postgresTool": "insert",
    "airtableTool": "get",
}


def tool_calls(
    execution: Execution, runs: Sequence[Run], steps: Sequence[JsonObject], depth: int = 0
) -> list[JsonObject]:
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
            **_about_the_node(execution, run),
        }
        if (
            nested := [inner for inner in runs_under(execution, run) if inner.serves("ai_tool")]
            if depth < _MAX_DEPTH
            else []
        ):
            call["calls"] = tool_calls(execution, nested, requested_steps(run), depth + 1)
        calls.append({key: value for key, value in call.items() if value not in (None, "")})
    return calls


def runs_under(execution: Execution, run: Run) -> list[Run]:
    """What a sub-agent's own model and tools did for this run of it. They may start before its record does."""
    after = max((other.end for other in execution.runs.get(run.node, ()) if other.end < run.end), default=0)
    called = (inner for inner in chain(*execution.runs.values()) if inner.caller == run.node != inner.node)
    return sorted((inner for inner in called if after < inner.start <= run.end), key=attrgetter("start"))


def model_runs(execution: Execution, helpers: Sequence[Run], depth: int = 0) -> list[Run]:
    """An agent's calls to its model, and those of its sub-agents."""
    nested = [
        inner for run in helpers if run.serves("ai_tool") and depth < _MAX_DEPTH for inner in runs_under(execution, run)
    ]
    return [run for run in helpers if run.serves(MODEL)] + (model_runs(execution, nested, depth + 1) if nested else [])


def agent_of(execution: Execution, node: str, models: Sequence[Run]) -> JsonObject:
    """The agent as a save describes it. n8n records a prompt as one text, each part after its speaker's name."""
    template = text_at(execution.nodes, node, "parameters", "options", "systemMessage").removeprefix("=")
    system = re.match(r"System: (.*?)(?:\nHuman: |$)", prompt_of(models[0]) if models else "", re.DOTALL)
    model = _model_name(execution, models[0]) if models else ""
    tools = sorted(_tool_name(tool) for tool in execution.connected_to(node, "ai_tool"))
    agent = {"model": model, "systemPrompt": system and system[1], "promptTemplate": template, "tools": tools}
    return {"name": node} | {key: value for key, value in agent.items() if value} if model or system or template else {}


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


def usage_of(execution: Execution, runs: Sequence[Run]) -> JsonObject | None:
    """The sum over the calls, and each model's share if there are several. n8n estimates what a provider leaves out."""
    answers = [(_model_name(execution, run), answer) for run in runs for answer in run.returned(MODEL)]
    by_model: dict[str, Counter[str]] = defaultdict(Counter)
    for model, answer in answers:
        if count := answer.get("tokenUsage") or answer.get("tokenUsageEstimate"):
            by_model[model].update({name: number_at(count, name) for name in _COUNTS})
    if not by_model:
        return None
    usage: JsonObject = {name: sum(counts[name] for counts in by_model.values()) for name in _COUNTS}
    if len(by_model) > 1:
        usage["models"] = [{"model": model, **counts} for model, counts in by_model.items()]
    if any("tokenUsageEstimate" in answer for _, answer in answers):
        usage["estimated"] = True
    return usage


def _model_name(execution: Execution, run: Run) -> str:
    options, parameters = object_at(run.received(MODEL), "options"), object_at(execution.nodes, run.node, "parameters")
    given = (
        options.get("model"),
        options.get("model_name"),
        dig(parameters, "model", "value"),
        parameters.get("model"),
        parameters.get("modelName"),
    )
    return next((name for name in given if isinstance(name, str) and name and not name.startswith("=")), "")


def _about_the_node(execution: Execution, run: Run) -> JsonObject:
    node_type, parameters = execution.type_of(run.node), object_at(execution.nodes, run.node, "parameters")
    stated = text_at(parameters, "operation") or text_at(parameters, "method")
    # Each resource of a node has operations, and so a default, of its own.
    default = (
        ""
        if text_at(parameters, "resource") not in ("", "event", "sheet", "message", "row")
        else _DEFAULT_OPERATIONS.get(node_type.rpartition(".")[2], "")
    )
    operation = "" if stated.startswith("=") else stated or default
    description = text_at(parameters, "toolDescription") or text_at(parameters, "description")
    return {"nodeType": node_type, "operation": operation, "description": description}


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
