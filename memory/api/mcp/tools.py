"""Each tool is an operation of the REST API, with fewer arguments and a reply that is small enough for a model."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import parse_qs, urlsplit

from memory.api.calls import Call
from memory.api.operations import OPERATIONS, Operation
from memory.engine.context.shortening import shorten
from memory.engine.errors import Refusal
from memory.engine.requests.names import blank_names
from memory.engine.requests.shapes import Shape, json_schema, member
from memory.engine.requests.unknown_names import refuse_unknown
from memory.engine.values import Json, JsonObject
from memory.services.reports.audit_payload import get_execution

_PAGE = 10
_FILTERS = "threadId contactId q since until finding tool tag"
_NOBODY = "The address names no customer. Add ?contactId= or ?threadId= to it."
_ID = member(str, "The execution's id.", required=True)
# What a model has no use for, at any depth.
_NOISE = {"visual", "manifest", "settings", "facts", "inputHash", "capturedAt", "evidence", "outputParsed", "scope"}


@dataclass(frozen=True)
class Tool:
    name: str
    handler: str
    description: str
    # A `!` marks those that are required.
    arguments: str
    # The members of each row that are sent. Empty sends them all.
    members: str = ""
    value_chars: int = 600

    @cached_property
    def operation(self) -> Operation:
        return next(operation for operation in OPERATIONS if operation.handler.__name__ == self.handler)

    @property
    def permission(self) -> str | None:
        return self.operation.permission

    @cached_property
    def fields(self) -> Shape:
        known = self.operation.fields | {"id": _ID}
        return {name: known[name] for name in self.arguments.replace("!", "").split()}

    @property
    def required(self) -> list[str]:
        return [name[:-1] for name in self.arguments.split() if name.endswith("!")]

    def described(self) -> JsonObject:
        schema = json_schema(self.fields) | {"required": self.required}
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": schema,
            "annotations": {"readOnlyHint": True},
        }

    def run(self, call: Call, address: JsonObject, arguments: JsonObject) -> Json:
        if self.permission == "memory":
            if not address.keys() & {"contactId", "threadId"} or set(blank_names(address)) - {"namespace"}:
                raise Refusal(_NOBODY)
            # Whatever else the model sends, such as another customer's id, is dropped.
            call.fields = {name: arguments[name] for name in self.fields if name in arguments} | address
        else:
            refuse_unknown(arguments, self.fields)
            call.fields = {"limit": _PAGE} | {
                name: value for name, value in arguments.items() if value not in (None, "")
            }
        if missing := [name for name in self.required if not call.fields.get(name)]:
            raise Refusal(f"{missing[0]} is missing.")
        result = self.operation.run(call, **{"id": call.fields["id"]} if "id" in self.fields else {})
        assert isinstance(result, dict)
        if "results" not in result:
            link = {"url": call.origin + get_execution(call.project, call.fields["id"]).get_absolute_url()}
            return self._compact(result | link)
        cursor = parse_qs(urlsplit(result.get("next") or "").query).get("cursor")
        more = _pruned({"cursor": cursor and cursor[0], "warnings": result.get("warnings")})
        return {"results": [self._compact(row) for row in result["results"]], **more}

    def _compact(self, row: JsonObject) -> Json:
        chosen = _pruned({name: row.get(name) for name in self.members.split() or row})
        for made in chosen.get("toolCalls", ()):
            made |= {side: shorten(made[side], self.value_chars) for side in ("input", "output") if side in made}
        return {
            name: shorten(value, 10 * self.value_chars) if name != "toolCalls" else value[:30]
            for name, value in chosen.items()
        }


def _pruned(row: JsonObject) -> JsonObject:
    """A call's own input and output stay as they are."""
    own = {name: value for name, value in row.items() if name not in _NOISE and value not in (None, "", [], {})}
    return own | {
        name: [*map(_pruned, own[name])] for name in ("toolCalls", "findings") if isinstance(own.get(name), list)
    }


_TURN = "id turn at messages withheldOutput error toolCalls findings url"
TOOLS = (
    Tool(
        "conversation_history",
        "conversation_history",
        "This customer's earlier conversations, with what was done in each.",
        "open limit",
        value_chars=2000,
    ),
    Tool("search_memory", "search_memory", "Search what this customer said and was told before.", "query! limit"),
    Tool(
        "list_threads",
        "list_threads",
        "Find customers' threads, the latest active first.",
        f"{_FILTERS} state limit cursor",
    ),
    Tool(
        "get_thread",
        "list_executions",
        "A thread's turns, newest first, with their tool calls and findings.",
        "threadId! namespace since until limit cursor",
        _TURN,
        200,
    ),
    Tool(
        "get_execution",
        "get_execution",
        "One turn: what the agent was sent, what its tools returned, and what went wrong.",
        "id!",
        f"{_TURN} threadId gate context agentVersion cost runUrl",
        2000,
    ),
    Tool(
        "explain_value",
        "explain_value",
        "Whether the agent saw an id or a text in a turn, where it came from, and why not.",
        "id! value!",
    ),
    Tool(
        "list_findings", "list_findings", "Faults that were found in turns, newest first.", f"{_FILTERS} limit cursor"
    ),
    Tool("get_stats", "get_stats", "Counts of turns, findings, outcomes, tokens and cost.", f"{_FILTERS} groupBy"),
)
