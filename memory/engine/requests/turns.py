"""The bodies of load and save."""

import re
import sys
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from memory.engine.agents.usage import read_usage
from memory.engine.agents.versions import Agent, read_agent
from memory.engine.context.registry import BLOCKS
from memory.engine.errors import Refusal
from memory.engine.payloads.exchange import EXCHANGE_FIELDS, read_exchange
from memory.engine.payloads.messages import read_text
from memory.engine.profile import given_profile
from memory.engine.records import Exchange
from memory.engine.requests import names
from memory.engine.requests.declaring import Field, Fields, read_request
from memory.engine.requests.readers import Labels, Moment, read_flag, read_object, read_uuid, unwrapped
from memory.engine.requests.shapes import member, shape
from memory.engine.settings import PRESETS, Settings, resolve_settings
from memory.engine.values import Json, JsonObject, as_text

_LONGEST_TURN_MS = 30 * 24 * 3600 * 1000
_INPUT_NAMES = ("input", "chatInput", "query")
_INPUT = shape(input=member(str, "The user's message. Also `chatInput` or `query`."))
_CALL = shape(
    **shape(name=member(str, required=True), input=Any, output=Any, id=str, kind=str, status=str),
    nodeType=member(str, "The tool's node in n8n, such as `n8n-nodes-base.googleCalendarTool`."),
    operation=member(str, "That node's operation or HTTP method, such as `delete`."),
    description=member(str, "What the agent is told that the tool does."),
    calls=member(list[JsonObject], "The calls that a sub-agent or sub-workflow made, in this same shape."),
)
_EXCHANGE = shape(
    **_INPUT,
    output=member(Any, "The reply: text, or a list of content blocks."),
    toolCalls=member([_CALL], "Empty means that none were made; absent, not captured."),
    intermediateSteps=member(list[JsonObject], "The Agent node's steps, as they are."),
    messages=member(list[JsonObject], "In OpenAI or LangChain form. The role `attendant` is a human who took over."),
    error=member(Any, "Why the agent failed."),
)
_USAGE = shape(
    usage=member(
        JsonObject | list[JsonObject],
        "`promptTokens`, `completionTokens`, `cachedTokens`, `model` and `cost` in US dollars.",
    ),
    credits=member(float, "From Tess AI's node, whose output may be posted as it is."),
)
_OF_TESS = ("credits", "rootId", "agentId", "jsonAttempts", "jsonFixes", "outputJson")
_AGENT = shape(
    **shape(name=str, model=str, tools=list[Any]),
    version=member(str, "Without it, one is made from the template or the prompt, the model and the tools."),
    systemPrompt=member(str, "As the model got it."),
    promptTemplate=member(str, "Before n8n filled in its expressions."),
)
SETTINGS = shape(
    **{name: member(type(value), default=value) for name, value in Settings().as_json().items()}
    | {
        "preset": member(str, enum=list(PRESETS)),
        "maxTokens": member(int | None, "At 4 characters a token. The tighter of the two limits wins."),
        "blocks": shape(**dict.fromkeys(BLOCKS, bool)),
    }
)


def _read_input(body: JsonObject) -> str:
    return next((text for name in _INPUT_NAMES if (text := read_text(body.get(name)))), "")


def _read_run_url(value: Json, field: str) -> str:
    return value if isinstance(value, str) and re.fullmatch(r"https?://\S{1,500}", value) else ""


def _read_duration(value: Json, field: str) -> int | None:
    if value is None or value == "":
        return None
    if not re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", as_text(value)):
        raise Refusal(f"{field} must be a number of milliseconds.", field=field)
    return min(round(float(value)), _LONGEST_TURN_MS)


def _read_usage(body: JsonObject) -> JsonObject:
    of_tess = {name: body[name] for name in _OF_TESS[:4] if isinstance(body.get(name), str | int | float)}
    return of_tess | read_usage(body.get("usage"), "usage")


def _read_retried(value: Json, field: str) -> uuid.UUID | None:
    if value and read_uuid(value) is None:
        raise Refusal(f"{field} must be the id that the gated save returned.", field=field)
    return read_uuid(value)


def _read_delivered(value: Json, field: str) -> str | None:
    """None says that the reply went out as it is. n8n's fields send true and false as text."""
    if value is False or value == "false":
        return ""
    return None if value is True or value in (None, "", "true") else read_text(value)


def _is_caller(value: Json, field: str) -> bool:
    if value and value not in ("server", "caller"):
        raise Refusal(f'{field} must be "server" or "caller".', field=field)
    return bool(value == "caller")


Profile = Annotated[
    JsonObject, Field(lambda value, field: given_profile(read_object(value, field))), "What you know of the contact."
]


@dataclass(frozen=True, slots=True)
class Address:
    """Which thread a request is for, who is speaking, and which n8n run it comes from."""

    thread: names.NamedThread
    contact_id: names.ContactId
    group: names.Group
    run_id: Annotated[str, names.RUN_ID]
    node_id: Annotated[str, names.NODE_ID]
    workflow_id: Annotated[str, names.WORKFLOW_ID]
    message_id: Annotated[str, names.id_field("messageId", "The channel's id for the message, unique in its thread.")]
    run_url: Annotated[str, Field(_read_run_url), "The address of the n8n execution, for the dashboard to link to."]


@dataclass(frozen=True, slots=True)
class LoadRequest:
    address: Address
    input: Annotated[str, Fields(_read_input, _INPUT, _INPUT_NAMES)]
    settings: Annotated[JsonObject, Field(read_object, kind=SETTINGS)]
    collections: Annotated[Labels, "Feed the `knowledge` block."]
    at: Annotated[Moment, "The turn's own time, which the context gives as now."]
    profile: Profile
    retry_of: Annotated[uuid.UUID | None, Field(_read_retried), "The `id` of a turn whose gate said `retry`."]
    can_wait: Annotated[
        bool,
        Field(read_flag),
        "Allows `next: wait` while an earlier turn of the thread still runs, so that this one learns what it did.",
    ]


@dataclass(frozen=True, slots=True)
class SaveRequest:
    address: Address
    id: Annotated[uuid.UUID | None, Field(read_uuid), "From load."]
    exchange: Annotated[Exchange, Fields(partial(read_exchange, max_calls=sys.maxsize), _EXCHANGE, EXCHANGE_FIELDS)]
    at: Annotated[Moment, "When the turn happened."]
    duration_ms: Annotated[int | None, Field(_read_duration)]
    tags: Labels
    metadata: Annotated[Json, Field(unwrapped, kind=JsonObject)]
    profile: Profile
    usage: Annotated[JsonObject, Fields(_read_usage, _USAGE, ("usage", *_OF_TESS))]
    agent: Annotated[Agent | None, Field(read_agent, kind=_AGENT)]
    recorded_prompt: Annotated[Json, Field(lambda value, _: value), "The prompt that the model really got."]
    caller_summarizes: Annotated[bool, Field(_is_caller, name="summarizer", kind=str, enum=["server", "caller"])]
    settings: Annotated[
        JsonObject, Field(read_object, kind=SETTINGS), "They shape the summary, and `timeZone` the findings."
    ]
    gate: Annotated[bool, Field(read_flag), "Also decide what goes out: see `next` in the reply."]
    delivered: Annotated[
        str | None, Field(_read_delivered, kind=str | bool), "The text that really went out, or false."
    ]
    warnings: tuple[str, ...]

    @property
    def extras(self) -> JsonObject:
        """What only the audit payload shows."""
        given = {"metadata": self.metadata, "recordedPrompt": self.recorded_prompt}
        return self.exchange.audit_only | {name: value for name, value in given.items() if value}


def read_load(body: JsonObject) -> LoadRequest:
    return read_request(LoadRequest, body)


def read_save(body: JsonObject, *, max_calls: int, warnings: Sequence[str] = ()) -> SaveRequest:
    """`warnings` are those from reading the body, which are stored with the turn."""
    if body.get("outputJson") and not body.get("output"):
        body = body | {"output": as_text(body["outputJson"])}
    address, exchange = read_request(Address, body), read_exchange(body, max_calls=max_calls)
    try:
        settings = read_object(body.get("settings"), "settings")
        about_settings = resolve_settings(settings)[1]
    except Refusal as refusal:
        # A bad setting must not cost the turn.
        settings, about_settings = {}, [f"settings were ignored. {refusal.detail}"]
    warnings = (*warnings, *about_settings, *exchange.warnings)
    try:
        agent = read_agent(body.get("agent"), "agent")
    except Refusal as refusal:
        agent, warnings = None, (*warnings, f"agent was ignored. {refusal.detail}")
    if body.get("id") and read_uuid(body["id"]) is None:
        warnings += ("id is not one that load returned, so it was ignored.",)
    return read_request(
        SaveRequest, body, address=address, exchange=exchange, settings=settings, agent=agent, warnings=warnings
    )
