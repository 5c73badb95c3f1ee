"""All that there is to say about one kind of finding."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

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


def at_call(call: PastCall, role: str, **more: Json) -> JsonObject:
    """Evidence that points at a call. `role` says what part it played."""
    return {"turn": call.turn, "role": role, "tool": call.name, "position": call.position, **more}


def at_reply(turn: Turn, words: str) -> JsonObject:
    return {"turn": turn.number, "role": "reply", "quote": clip(" ".join(words.split()), _QUOTE_CHARS).rstrip(".:")}
