"""The turn under review, and the questions that a rule may ask about its thread."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Protocol

from memory.engine.findings.claims import Claim, Request, read_claims, read_request
from memory.engine.languages import plain, says
from memory.engine.snapshot import PastCall, PastTurn
from memory.engine.tools.output import read_result
from memory.engine.typed import Value, payload_values, spoken_values
from memory.engine.typed.speech import READ_CHARS
from memory.engine.values import Json, JsonObject


@dataclass(frozen=True)
class MadeCall:
    """A call as later turns will remember it, and whole. Its `at` is in the customer's time zone."""

    past: PastCall
    input: Json
    output: Json
    input_stripped: bool = False
    # Its kind or status rests on a guess, so a finding that follows from it is only a warning.
    is_guess: bool = False
    # The model wrote it, as with a Think call, so it is no evidence.
    is_models_own: bool = False

    @cached_property
    def result(self) -> Json:
        return None if self.is_models_own else read_result(self.output).value

    @cached_property
    def values(self) -> list[Value]:
        """Those of the result come first. What a lookup was asked for is only the model's word."""
        given = payload_values(self.input, self.past.at) if self.past.kind == "side_effect" else []
        return [*payload_values(self.result, self.past.at), *given]


@dataclass(frozen=True)
class Turn:
    number: int
    # In the customer's time zone.
    at: datetime
    input: str
    reply: str
    calls: tuple[MadeCall, ...]
    tools_captured: bool
    overlaps_turn: int | None = None
    error: str = ""

    @cached_property
    def plain_reply(self) -> str:
        return plain(self.reply[:READ_CHARS])

    @cached_property
    def said(self) -> list[Value]:
        return spoken_values(self.reply, self.at.date())

    @cached_property
    def heard(self) -> list[Value]:
        return spoken_values(self.input, self.at.date())

    @cached_property
    def claims(self) -> list[Claim]:
        return read_claims(self.reply, self.input)

    @cached_property
    def request(self) -> Request:
        return read_request(self.input)

    @cached_property
    def asks_more(self) -> bool:
        """Whether the reply ends by asking for something, and not just "anything else?"."""
        questions = re.findall(r"[^.!?\n]*\?", self.plain_reply[-600:])
        return any(not says("talk.anything_else", question) for question in questions)

    @cached_property
    def actions(self) -> list[MadeCall]:
        return [call for call in self.calls if call.past.kind == "side_effect" and not call.is_models_own]

    @cached_property
    def done(self) -> list[MadeCall]:
        return [call for call in self.actions if call.past.status == "success"]

    @cached_property
    def lookups(self) -> list[MadeCall]:
        reads = (call for call in self.calls if (call.past.kind, call.past.status) == ("read", "success"))
        return [call for call in reads if not call.is_models_own]


@dataclass(frozen=True, slots=True)
class Sent:
    """What the turn's load sent, and its manifest's list of what it left out."""

    context: str
    left_out: Sequence[JsonObject]


class History(Protocol):
    """What came before the turn, oldest first. Rules ask only when the turn gives cause, since answers cost a read."""

    def turns(self) -> Sequence[PastTurn]:
        """The conversation's recent turns."""

    def calls(self) -> Sequence[PastCall]:
        """The conversation's recent calls and older side effects, without their results."""

    def whole_calls(self) -> Sequence[MadeCall]:
        """The latest few of those, with their results."""

    def calls_with_input(self, calls: Sequence[PastCall]) -> Sequence[PastCall]:
        """The conversation's successful calls that have the input of one of `calls`. Reads come with their results."""

    def closed_actions(self) -> Sequence[PastCall]:
        """The latest side effects of the thread's earlier conversations."""

    def known_ids(self, values: Collection[str]) -> Collection[str]:
        """Those of `values` that an earlier turn holds as a fact."""

    def texts(self) -> Sequence[str]:
        """Where else the agent may have read a value: messages, results, its context and prompt, the thread's names."""

    def sent(self) -> Sent | None: ...
