"""A thread as of one moment: all that a context is built from."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, TypeAlias

from memory.engine.values import Json

Role: TypeAlias = Literal["user", "assistant", "attendant"]
Kind: TypeAlias = Literal["read", "side_effect"]
Status: TypeAlias = Literal["success", "error", "pending", "unknown"]
Origin: TypeAlias = Literal["output", "input", "document", "user", "assistant", "attendant"]
TurnState: TypeAlias = Literal["saved", "failed", "withheld", "refused", "unsaved"]
# A turn, and a call's position in it.
Place: TypeAlias = tuple[int, int]

# A snapshot has this many turns more than `lastTurns`.
EXTRA_TURNS = 15
# The turn of a call that was carried over from an earlier conversation.
CARRIED = 0


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    text: str


@dataclass(frozen=True, slots=True)
class Fact:
    key: str
    value: str
    path: str
    origin: Origin = "output"
    # What the id stands for: the name beside it in a result, or the words around it in a document.
    label: str = ""


@dataclass(frozen=True, slots=True)
class TurnMemo:
    """What a load needs of a turn's words, capped in size and worked out once, at save."""

    messages: tuple[Message, ...] = ()
    facts: tuple[Fact, ...] = ()


@dataclass(frozen=True, slots=True)
class PastTurn:
    turn: int
    at: datetime
    state: TurnState
    memo: TurnMemo
    tools_captured: bool = False
    error: str = ""


@dataclass(frozen=True, slots=True)
class CallMemo:
    """What a load needs of a call however old it is, capped in size and worked out once, at save."""

    input: Json = None
    facts: tuple[Fact, ...] = ()
    error: str = ""
    # The record's name, dates, amounts, state and links, which are still sent after the evidence has gone.
    key_values: dict[str, Json] = field(default_factory=dict)
    # What in the result may change. A memo from before this field is taken for the least steady.
    tells: Literal["state", "times", "steady"] = "state"
    # Each revision at which an operator's correction changed the verdict, with the verdict before it. For replays.
    corrected: tuple[tuple[int, Kind, Status], ...] = ()


@dataclass(frozen=True, slots=True)
class PastCall:
    turn: int
    position: int
    at: datetime
    name: str
    kind: Kind
    status: Status
    input_hash: str
    memo: CallMemo
    # The capped result, as JSON text. Only the newest `lastTools` calls carry it.
    evidence: str | None = None
    # The time that the result itself states.
    stamped: datetime | None = None
    # No record that it made is open after this. None where that has not been worked out.
    open_until: datetime | None = None

    @property
    def place(self) -> Place:
        return self.turn, self.position


@dataclass(frozen=True, slots=True)
class ActiveSummary:
    text: str
    source: Literal["model", "extractive", "operator"]
    covers_turn: int


@dataclass(frozen=True, slots=True)
class Correction:
    """An operator's change to a fact (`key`, `value`) or to a message (`turn`, `role`)."""

    action: Literal["pin", "correct", "forget"]
    target: Literal["fact", "message"]
    key: str = ""
    value: str = ""
    replacement: str = ""
    turn: int = 0
    role: str = ""


@dataclass(frozen=True, slots=True)
class Highlight:
    """An older message that bears on the input."""

    turn: int
    role: str
    text: str
    at: datetime | None = None


@dataclass(frozen=True, slots=True)
class KnowledgeNote:
    collection: str
    title: str
    text: str


@dataclass(frozen=True, slots=True)
class Remembered:
    """What an outside memory says of the contact, and when it learnt that."""

    text: str
    at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Outside:
    """What a load took from beyond the thread's own revisions. Stored with the load, so that a replay has it."""

    profile: dict[str, Json] = field(default_factory=dict)
    previous_conversations: int = 0
    highlights: tuple[Highlight, ...] = ()
    knowledge: tuple[KnowledgeNote, ...] = ()
    tool_kinds: dict[str, Kind] = field(default_factory=dict)
    # The calls about what is still open, from further back than a load reads.
    open_calls: tuple[PastCall, ...] = ()
    # Why the gate withheld the first reply to this input.
    retry_note: str = ""
    remembered: tuple[Remembered, ...] = ()


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Turns and calls are oldest first, from the current conversation, and bounded in number."""

    now: datetime
    turn: int
    input: str = ""
    turns: tuple[PastTurn, ...] = ()
    calls: tuple[PastCall, ...] = ()
    summary: ActiveSummary | None = None
    corrections: tuple[Correction, ...] = ()
    outside: Outside = field(default_factory=Outside)
    # Those before `turns`, newest first. They need not be fetched until a context has room for them.
    older_turns: Iterable[PastTurn] = field(default=(), compare=False)
