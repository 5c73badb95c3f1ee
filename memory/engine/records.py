"""What a save carries, once it has been read."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, TypeAlias

from memory.engine.snapshot import Fact, Kind, Message, Status
from memory.engine.values import Json, JsonObject

Severity: TypeAlias = Literal["error", "warning", "info"]
# Why a call's kind or status was judged so, surest first. `model` marks what only the model itself wrote.
Basis: TypeAlias = Literal["operator", "caller", "node", "payload", "name", "model", "guess"]


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call as the caller reported it. `kind` and `status` are set only when the report settles them."""

    name: str
    input: Json = None
    output: Json = None
    call_id: str = ""
    kind: Kind | None = None
    status: Status | None = None
    error: str = ""
    started_at: datetime | None = None
    duration_ms: int | None = None
    input_stripped: bool = False
    from_run_data: bool = False
    # Who stated `status`.
    status_basis: Basis = "caller"
    # What n8n knows of the tool.
    node_type: str = ""
    operation: str = ""
    description: str = ""
    # A report nests the calls that a sub-agent made. In a turn's flat list each has its parent's position instead.
    calls: tuple["ToolCall", ...] = ()
    parent: int | None = None


@dataclass(frozen=True, slots=True)
class Exchange:
    """The words and calls of one turn. `calls` is None when the save had no field for them."""

    input: str = ""
    output: str = ""
    messages: tuple[Message, ...] = ()
    calls: tuple[ToolCall, ...] | None = None
    via: str = ""
    error: str = ""
    # Never enters a context or a summary: the reply as it came, thinking blocks, system messages.
    audit_only: JsonObject = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class JudgedCall:
    """A call with everything that is worked out from it."""

    call: ToolCall
    parsed: Json
    kind: Kind
    status: Status
    kind_basis: Basis
    status_basis: Basis
    input_hash: str
    facts: tuple[Fact, ...]
    error: str = ""
    tool_timestamp: datetime | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Finding:
    """A detected fault. Its wording is made from `code` and `details` when shown, in the reader's language."""

    code: str
    severity: Severity
    tool: str = ""
    details: JsonObject = field(default_factory=dict)
    evidence: tuple[JsonObject, ...] = ()
