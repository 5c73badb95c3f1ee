"""All that there is to say about one kind of finding."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from memory.engine.findings.review import History, Turn
from memory.engine.records import Finding, Severity
from memory.engine.snapshot import PastCall
from memory.engine.values import Json, JsonObject, clip

_QUOTE_CHARS = 160


@dataclass(frozen=True, slots=True, kw_only=True)
class Check:
    """Words are marked with `gettext_noop` and translated when shown. A finding's details fill `%(name)s` in them."""

    code: str
    severity: Severity
    title: str
    # What the code means, above a group of findings.
    meaning: str
    message: str
    fix: str
    # Other wordings, by the `variant` in a finding's details.
    messages: Mapping[str, str] = field(default_factory=dict)
    fixes: Mapping[str, str] = field(default_factory=dict)
    # Runs at every save. A finding that a job raises has none.
    rule: Callable[[Turn, History], Iterable[Finding]] | None = None

    def found(self, tool: str, details: JsonObject, *evidence: JsonObject, is_guess: bool = False) -> Finding:
        """What rests on a guess is never an error."""
        details = {key: value for key, value in details.items() if value != ""}
        return Finding(
            self.code, "warning" if is_guess and self.severity == "error" else self.severity, tool, details, evidence
        )


# What part a piece of evidence played. The dashboard has a link for each.
EvidenceRole = Literal[
    "reply", "message", "call", "used", "offered", "old", "new", "first", "again", "given", "earlier", "save", "summary"
]


def at_turn(number: int, role: EvidenceRole, **more: Json) -> JsonObject:
    return {"turn": number, "role": role, **more}


def at_call(call: PastCall, role: EvidenceRole, **more: Json) -> JsonObject:
    return at_turn(call.turn, role, tool=call.name, position=call.position, **more)


def at_reply(turn: Turn, words: str) -> JsonObject:
    return at_turn(turn.number, "reply", quote=clip(" ".join(words.split()), _QUOTE_CHARS).rstrip(".:"))
