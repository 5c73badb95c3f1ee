"""The turn under review, and the questions that a rule may ask about its thread."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from memory.engine.snapshot import PastCall
from memory.engine.values import Json, JsonObject


@dataclass(frozen=True, slots=True)
class MadeCall:
    """One of the turn's own calls: as later turns will remember it, and whole."""

    past: PastCall
    input: Json
    output: Json
    input_stripped: bool = False


@dataclass(frozen=True, slots=True)
class Turn:
    number: int
    input: str
    reply: str
    calls: tuple[MadeCall, ...]
    tools_captured: bool
    overlaps_turn: int | None = None


@dataclass(frozen=True, slots=True)
class Sent:
    """What the turn's load sent, and its manifest's list of what it left out."""

    context: str
    left_out: Sequence[JsonObject]


class History(Protocol):
    """What came before the turn, oldest first. Rules ask only when the turn gives cause, since answers cost a read."""

    def calls(self) -> Sequence[PastCall]:
        """The conversation's recent calls and older side effects, without their results."""

    def calls_with_input(self, calls: Sequence[PastCall]) -> Sequence[PastCall]:
        """The conversation's successful calls that have the input of one of `calls`. Reads come with their results."""

    def closed_actions(self) -> Sequence[PastCall]:
        """The latest side effects of the thread's earlier conversations."""

    def results(self) -> Sequence[str]:
        """What the latest reads returned, as JSON text."""

    def known_ids(self, values: Collection[str]) -> Collection[str]:
        """Those of `values` that an earlier turn holds as a fact."""

    def texts(self) -> Sequence[str]:
        """Where else the agent may have read an id: recent messages and results, its context, the thread's names."""

    def may_have_acted_unseen(self) -> bool:
        """Whether a recent turn's calls did not reach memory, or a person took over."""

    def sent(self) -> Sent | None: ...
