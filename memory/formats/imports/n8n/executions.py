"""One turn for each item that an AI Agent handled in an execution."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from memory.engine.values import JsonObject, gettext_noop, is_deeper_than, iso, read_time
from memory.formats.imports.n8n.calls import (
    MODEL,
    agent_of,
    model_runs,
    own_steps,
    prompt_of,
    requested_steps,
    tool_calls,
    usage_of,
)
from memory.formats.imports.n8n.expressions import Scope
from memory.formats.imports.n8n.run_data import (
    Execution,
    Run,
    describe,
    dig,
    object_at,
    objects_at,
    paired_item,
    text_at,
)
from memory.formats.imports.n8n.secrets import secrets_of, without_secrets
from memory.formats.imports.n8n.threads import NO_SESSION, thread_fields
from memory.formats.imports.results import Place, Report, Turn
from memory.formats.imports.turns import digest

UNFINISHED = ("new", "running", "waiting")
NO_AGENT = gettext_noop("No AI Agent ran in the execution.")
_NO_DATA = gettext_noop("The execution came without its data. Fetch it with includeData=true.")
_REDACTED = gettext_noop(
    "n8n redacted the execution's data. Fetch it with redactExecutionData=false, as a user who may reveal it."
)
_TOO_LARGE = gettext_noop("n8n left out the execution's data, because it is too large.")
_STILL_RUNNING = gettext_noop("The agent had not finished yet.")
_REDELIVERED = gettext_noop("The message had been answered before, so the agent did not run.")
_TOO_DEEP = gettext_noop("It is nested too deeply.")
_SEVERAL_ITEMS = gettext_noop(
    "The agent got several items at once. n8n does not record which one a prompt or a tool run was for, "
    "so only what is surely each item's own was read."
)
_MAX_DEPTH = 100
_LOGGED_INPUT = ("values", "input")
# What a workflow may have built from anything, a header included. The ids that name a thread stay as they are.
_FREE_FIELDS = ("input", "output", "error", "toolCalls", "intermediateSteps", "recordedPrompt", "agent")


@dataclass(frozen=True, slots=True)
class _AgentRun:
    """One run of an Agent node, with what its sub-nodes did meanwhile, in order."""

    run: Run
    helpers: list[Run]

    def on(self, port: str) -> list[Run]:
        return [run for run in self.helpers if run.serves(port)]


def execution_turns(record: JsonObject, place: Place, report: Report, *, thread: str = "") -> Iterator[Turn]:
    execution = Execution(record)
    if execution.id.isdecimal():
        place = Place("execution", execution.id[:20])
    redaction = object_at(execution.data, "redactionInfo")
    is_redacted = bool(redaction) and redaction.get("isRedacted") is not False
    if is_redacted or record.get("dataTooLargeToDisplay"):
        report.skipped.add(_TOO_LARGE if record.get("dataTooLargeToDisplay") else _REDACTED, place)
        return
    agent_runs = [run for agent in _agents(execution) for run in _runs_of(execution, agent)]
    if not agent_runs:
        report.skipped.add(NO_AGENT if execution.runs else _NO_DATA, place)
    secrets = secrets_of(execution) if agent_runs else []
    for agent in sorted(agent_runs, key=lambda agent: agent.run.start):
        if execution.status in UNFINISHED and agent.run.fields.get("executionStatus") not in ("success", "error"):
            report.skipped.add(_STILL_RUNNING, place)
            continue
        if any(dig(run.returned("ai_memory"), 0, "alreadyAnswered") for run in agent.on("ai_memory")):
            report.skipped.add(_REDELIVERED, place)
            continue
        items = max(len(execution.source_of(agent.run)[1]), 1)
        if dig(execution.nodes, agent.run.node, "executeOnce"):
            items = 1
        if items > 1:
            report.notes.add(_SEVERAL_ITEMS, place)
        for item in range(items):
            body = _body(execution, agent, item, is_alone=items == 1)
            if is_deeper_than(body, _MAX_DEPTH):
                report.skipped.add(_TOO_DEEP, place)
                continue
            if "threadId" not in body and "scope" not in body:
                own = f"n8n-{execution.workflow_id or 'execution'}-{body['runId']}"
                body["threadId"] = thread or (own if items == 1 else f"{own}-{item + 1}")
                if not thread and "id" not in body:
                    report.notes.add(NO_SESSION, place)
            body |= {name: without_secrets(body[name], secrets) for name in _FREE_FIELDS if name in body}
            yield Turn(place, {**body, "isOnlyTurn": len(agent_runs) == items == 1})


def _agents(execution: Execution) -> list[str]:
    if execution.nodes:
        return [name for name in execution.nodes if execution.type_of(name).endswith((".agent", ".openAiAssistant"))]
    # With no workflow to go by, an agent is whatever called a model and was not itself a tool.
    callers = dict.fromkeys(run.caller for run in chain(*execution.runs.values()) if run.serves(MODEL))
    return [name for name in callers if not any(run.serves("ai_tool") for run in execution.runs.get(name, ()))]


def _runs_of(execution: Execution, agent: str) -> Iterator[_AgentRun]:
    """Shared out by time: under Agent 2, a tool's `previousNodeRun` counts the tool's own runs, not the agent's."""
    # A tool that needs a person's approval is run by the approval node.
    approvals = [name for name in execution.connected_to(agent, "ai_tool") if "HitlTool" in execution.type_of(name)]
    called = (run for run in chain(*execution.runs.values()) if run.caller == agent or run.caller in approvals)
    waiting = sorted(
        (run for run in called if any(map(run.serves, (MODEL, "ai_tool", "ai_memory")))),
        key=lambda run: run.start,
        reverse=True,
    )
    runs = execution.runs.get(agent, [])
    for run in runs:
        helpers = []
        while waiting and waiting[-1].start <= run.end:
            helpers.append(waiting.pop())
        if helpers or not dig(execution.nodes, agent, "disabled"):
            yield _AgentRun(run, helpers)
    if waiting:
        yield _AgentRun(_cut_short(execution, agent, waiting), waiting[::-1])


def _cut_short(execution: Execution, agent: str, helpers: list[Run]) -> Run:
    """Stands in for the record that an agent never wrote because n8n crashed or the run was cancelled."""
    stack = objects_at(execution.data, "executionData", "nodeExecutionStack")
    entry = next((entry for entry in stack if dig(entry, "node", "name") == agent), {})
    parents = [name for name in execution.connected_to(agent, "main") if execution.runs.get(name)]
    guessed = [{"previousNode": name, "previousNodeRun": len(execution.runs[name]) - 1} for name in parents]
    error = dig(execution.data, "resultData", "error") or f"The n8n execution ended as {execution.status or 'unknown'}."
    fields = {"startTime": helpers[0].end, "error": error, "metadata": entry.get("metadata")}
    return Run(agent, {**fields, "source": dig(entry, "source", "main") or guessed})


def _body(execution: Execution, agent: _AgentRun, item: int, *, is_alone: bool) -> JsonObject:
    run = agent.run
    scope = Scope(execution, list(execution.ancestors(run, item)))
    result = _result(run, item, is_alone)
    steps = objects_at(result, "intermediateSteps")
    start = min(helper.start for helper in (run, *agent.helpers))
    body = {
        "input": _input(agent, scope, is_alone),
        "output": result.get("output"),
        "error": describe(run.fields.get("error") or result.get("error")),
        "runId": _run_id(execution, run),
        "runUrl": text_at(execution.record, "url"),
        "workflowId": execution.workflow_id,
        "nodeId": text_at(execution.nodes, run.node, "id") or run.node,
        "at": iso(read_time(start or execution.record.get("startedAt"))),
        "durationMs": run.end - start,
        **thread_fields(run.node, scope, agent.on("ai_memory") if is_alone else ()),
    }
    if is_alone:
        models = agent.on(MODEL)
        body["toolCalls"] = tool_calls(execution, agent.on("ai_tool"), steps or requested_steps(run))
        body["usage"] = usage_of(execution, model_runs(execution, agent.helpers))
        body["agent"] = agent_of(execution, run.node, models) or None
        # Each prompt repeats the one before it, so the last has everything.
        body["recordedPrompt"] = prompt_of(models[-1]) if models else None
        if steps and not body["toolCalls"]:
            body["intermediateSteps"] = steps
    elif "intermediateSteps" in result or not agent.on("ai_tool"):
        body["intermediateSteps"] = own_steps(run, steps)
    return {name: value for name, value in body.items() if value not in (None, "")}


def _result(run: Run, item: int, is_alone: bool) -> JsonObject:
    """The agent's output for one item, from its main or its error output."""
    outputs = [*run.items(0), *run.items(1)]
    if is_alone:
        return object_at(outputs, 0, "json")
    return next((object_at(output, "json") for output in outputs if paired_item(output) == item), {})


def _input(agent: _AgentRun, scope: Scope, is_alone: bool) -> str:
    parameters = object_at(scope.execution.nodes, agent.run.node, "parameters")
    is_defined = parameters.get("promptType", "define") == "define" and "text" in parameters
    if words := scope.text(parameters["text"] if is_defined else "={{ $json.chatInput }}"):
        return words
    if not is_alone:
        return ""
    logged = (dig(run.received("ai_memory"), name, "input") for run in agent.on("ai_memory") for name in _LOGGED_INPUT)
    if words := next(filter(None, map(text_at, logged)), ""):
        return words
    prompt = "\n" + "".join(map(prompt_of, agent.on(MODEL)[:1]))
    return prompt.rpartition("\nHuman: ")[2] if "\nHuman: " in prompt else ""


def _run_id(execution: Execution, run: Run) -> str:
    """A retry carries a copy of the runs that had succeeded, which belong to the first attempt."""
    original, started = text_at(execution.record, "retryOf"), read_time(execution.record.get("startedAt"))
    if original and started and run.end < started.timestamp() * 1000:
        return original
    return execution.id or digest([run.node, run.start])
