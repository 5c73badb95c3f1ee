"""actionLedger: every side effect, with its outcome and ids."""

from collections.abc import Iterator, Sequence

from memory.engine.context.sheet import Omission, Sheet
from memory.engine.context.shortening import shorten
from memory.engine.context.state import given_ids, place_of
from memory.engine.snapshot import PastCall, per_call
from memory.engine.values import JsonObject, clip, compact

BLOCK = "actionLedger"
_MAX_IDS = 3
_INPUT_CHARS = 200
_ERROR_CHARS = 80


class Ledger:
    def __init__(self, sheet: Sheet, calls: Sequence[PastCall]) -> None:
        self.sheet = sheet
        actions = [call for call in reversed(calls) if call.kind == "side_effect"]
        # The newest, then what ran or may have run, then previews and failures.
        self.actions = actions[:1] + sorted(actions[1:], key=lambda call: call.status in ("pending", "error"))
        self.ids: set[str] = set()
        self.shown = 0

    def add(self, chars: int) -> None:
        floor = self.sheet.floor(chars)
        for at, call in enumerate(self.actions[self.shown :], self.shown):
            if self.sheet.put(BLOCK, place_of(call), _brief(call), floor if at else 0):
                self.ids.update(_ids(call))
            elif at or not self.sheet.put(BLOCK, place_of(call), compact(_outcome(call))):
                break
            self.shown += 1

    def add_details(self, chars: int, in_evidence: set[tuple[int, int]]) -> None:
        """What each action was given and returned, where toolEvidence does not say."""
        floor = self.sheet.floor(chars)
        for call in self.actions[: self.shown]:
            if place_of(call) not in in_evidence and not self.sheet.put(BLOCK, place_of(call), _detailed(call), floor):
                break

    def omissions(self) -> Iterator[Omission]:
        for call in self.actions[self.shown :]:
            yield Omission(BLOCK, "action", self.sheet.why_not(BLOCK), call.turn, call.name)


@per_call
def _brief(call: PastCall) -> str:
    return compact(_entry(call, {"ids": _ids(call)}))


@per_call
def _detailed(call: PastCall) -> str:
    given = shorten(call.memo.input, _INPUT_CHARS)
    text = compact(given)
    ids = [value for value in _ids(call) if value not in text]
    return compact(_entry(call, {"input": given, "ids": ids, "result": call.memo.key_values}))


def _outcome(call: PastCall) -> JsonObject:
    return {"turn": call.turn, "tool": clip(call.name, 80), "status": call.status}


def _entry(call: PastCall, details: JsonObject) -> JsonObject:
    error = shorten(call.memo.error, _ERROR_CHARS) if call.status == "error" else ""
    return _outcome(call) | {key: value for key, value in (details | {"error": error}).items() if value}


@per_call
def _ids(call: PastCall) -> tuple[str, ...]:
    """What the action was done to, then what it made."""
    given = given_ids(call)
    made = [f.value for f in call.memo.facts if f.origin == "output" and "[" not in f.path and f.value not in given]
    return tuple(dict.fromkeys([*given[: _MAX_IDS - min(len(made), 2)], *made]))[:_MAX_IDS]
