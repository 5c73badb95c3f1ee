"""How a request names its thread and its contact."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from memory.engine.errors import Refusal
from memory.engine.requests.declaring import Fields
from memory.engine.requests.readers import Flag
from memory.engine.requests.shapes import member, shape
from memory.engine.values import JsonObject, clip, compact

MAX_NAME_CHARS = 255
SCOPE_NEEDS = {
    "thread": ("threadId",),
    "agent": ("workflowId", "nodeId"),
    "workflow": ("workflowId",),
    "run": ("workflowId", "runId"),
    "step": ("workflowId", "runId", "nodeId"),
}
ALIASES = {"threadId": "sessionId", "contactId": "userId", "runId": "executionId"}
NAME_FIELDS = frozenset({*ALIASES, *ALIASES.values(), "scope", "namespace", "workflowId", "nodeId", "group"})

_NARROWING = ("threadId", "sessionId", "contactId", "userId", "namespace")
_NO_VALUE = "An n8n expression found no value. Check that the field it reads exists on the incoming item."
_MISTAKES = (
    (
        re.compile(r"\{\{|^\$(json\b|\()"),
        "The n8n field is not in expression mode. Switch it from Fixed to Expression.",
    ),
    (
        re.compile(r"status@broadcast"),
        "WhatsApp gives this one address to everybody's status updates. Filter those events out before this node.",
    ),
    (re.compile(r"^="), "The n8n expression has one = too many. Remove the = at its start."),
    (
        re.compile(r"\[object \w{1,20}\]|\[Object: "),
        "An n8n expression gave a whole object. Point it at the one field inside that holds the id.",
    ),
    (re.compile(r"(?<![^\W_])(undefined|null(?!\.\w)|NaN)(?![^\W_])|^(?i:undefined|null)$|undefined$"), _NO_VALUE),
    # "wa-" and "@s.whatsapp.net" are what is left of a text whose expression was empty. Random ids may end in a dash.
    (re.compile(r"^[A-Za-z]{1,12}([-_][a-z]{1,12})?[-_/]$|:$|^@([a-z.]+\.(net|us)|lid)$|^[-_:/|. ]+$"), _NO_VALUE),
)


@dataclass(frozen=True, slots=True)
class ThreadName:
    """Only the names that the scope uses are set."""

    thread_id: str = ""
    scope: str = "thread"
    namespace: str = ""
    workflow_id: str = ""
    node_id: str = ""
    run_id: str = ""

    @property
    def key(self) -> str:
        parts = [self.scope, self.namespace, self.thread_id, self.workflow_id, self.node_id, self.run_id]
        return hashlib.sha256(compact(parts).encode()).hexdigest()[:32]


def read_thread_name(body: JsonObject) -> ThreadName:
    scope = body.get("scope") or "thread"
    if not isinstance(scope, str) or scope.strip().lower() not in SCOPE_NEEDS:
        raise Refusal(f"scope must be one of {', '.join(SCOPE_NEEDS)}.", field="scope")
    scope = scope.strip().lower()
    needed = {field: read_id(body, field) for field in SCOPE_NEEDS[scope]}
    for field, value in needed.items():
        if not value:
            purpose = "names the memory" if scope == "thread" else f'is needed for the scope "{scope}"'
            raise Refusal(f"{field} {purpose}, but it is missing or empty. {_NO_VALUE}", code="missing_id", field=field)
    return ThreadName(
        thread_id=read_id(body, "threadId"),
        scope=scope,
        namespace=read_id(body, "namespace"),
        workflow_id=needed.get("workflowId", ""),
        node_id=needed.get("nodeId", ""),
        run_id=needed.get("runId", ""),
    )


def read_id(body: JsonObject, field: str) -> str:
    """An id, under its name or its alias; "" when absent. Leftovers of a broken n8n expression are refused."""
    text = read_plain_id(body, field)
    for pattern, advice in _MISTAKES:
        if pattern.search(text):
            raise Refusal(
                f'{field} is "{clip(text, 60)}", which would pool strangers in one memory. {advice}',
                code="broken_expression",
                field=field,
            )
    return text


def read_plain_id(body: JsonObject, field: str) -> str:
    value = body.get(field)
    if value is None:
        value = body.get(ALIASES.get(field, field))
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise Refusal(
            f"{field} must be text or a whole number. Point the n8n expression at the one field that holds the id.",
            field=field,
        )
    text = str(value).strip()
    if len(text) > MAX_NAME_CHARS:
        raise Refusal(f"{field} is longer than {MAX_NAME_CHARS} characters. Send a shorter id.", field=field)
    return text


def blank_names(given: JsonObject) -> list[str]:
    """The fields that name a thread or a person and came empty, as they do from an expression that found nothing."""
    return [name for name in _NARROWING if isinstance(value := given.get(name), str) and not value.strip()]


def id_field(name: str, description: str, read: Callable[[JsonObject, str], str] = read_id) -> Fields:
    aliases = [ALIASES[name]] if name in ALIASES else []
    described = member(str | int, description + "".join(f" Also `{alias}`." for alias in aliases))
    return Fields(lambda body: read(body, name), shape(**{name: described}), aliases)


CONTACT_ID = id_field("contactId", "The end user.")
RUN_ID = id_field("runId", "n8n's execution id.")
NODE_ID = id_field("nodeId", "n8n's node id.", read_plain_id)
WORKFLOW_ID = id_field("workflowId", "n8n's workflow id.", read_plain_id)
ContactId = Annotated[str, CONTACT_ID]
Group = Annotated[Flag, "Allows several contacts in one thread."]
# Every field that may take part in saying whose memory is meant.
NAMES = shape(
    **id_field("threadId", "Names the memory.").shape,
    **CONTACT_ID.shape,
    namespace=member(str | int, "Narrows any scope."),
    scope=member(str, "What has one memory. It is `thread` unless given.", enum=list(SCOPE_NEEDS)),
    **WORKFLOW_ID.shape,
    **NODE_ID.shape,
    **RUN_ID.shape,
)
NamedThread = Annotated[ThreadName, Fields(read_thread_name, NAMES, NAME_FIELDS)]
