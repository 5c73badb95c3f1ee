"""actionLedger: every side effect, with its outcome and ids."""

from collections.abc import Sequence

from memory.engine.context.budget import Omission, Sheet
from memory.engine.context.shortening import shorten
from memory.engine.context.state import given_ids
from memory.engine.snapshot import PastCall
from memory.engine.values import JsonObject, clip, compact

BLOCK = "actionLedger"
_MAX_IDS = 3
_INPUT_CHARS = 200
_ERROR_CHARS = 80
_NOT_DONE = ("pending", "error")
_NONE_KNOWN: frozenset[str] = frozenset()
# A small budget stops after a few actions, and wording the rest would be wasted.
_WORDED_AT_ONCE = 16


class Ledger:
    def __init__(self, sheet: Sheet, calls: Sequence[PastCall]) -> None:
        self.sheet = sheet
        actions = [call for call in reversed(calls) if call.kind == "side_effect"]
        # The newest, then what ran or may have run, then previews and failures.
        self.actions = actions[:1] + [call for call in actions[1:] if call.status not in _NOT_DONE]
        self.actions += [call for call in actions[1:] if call.status in _NOT_DONE]
        self.read_before = _read_before(calls)
        self.ids: set[str] = set()
        self._worded: list[_Wording] = []

    def add(self, chars: int) -> None:
        floor = self.sheet.floor(chars)
        if self.actions and not self._worded and not self._add_newest():
            return
        while waiting := self._wordings(self.actions[len(self._worded) :][:_WORDED_AT_ONCE]):
            count = self.sheet.put_while_room(BLOCK, [(wording.place, wording.brief) for wording in waiting], floor)
            self._worded += waiting[:count]
            self.ids.update(*[wording.ids for wording in waiting[:count]])
            if count < len(waiting):
                break

    def add_details(self, chars: int, in_evidence: set[tuple[int, int]]) -> None:
        """What each action was given and returned, where toolEvidence does not say."""
        floor = self.sheet.floor(chars)
        for wording in self._worded:
            if wording.place not in in_evidence and not self.sheet.put(BLOCK, wording.place, wording.detailed, floor):
                break

    def omissions(self) -> list[Omission]:
        reason = self.sheet.why_not(BLOCK)
        return [Omission(BLOCK, "action", reason, call.turn, call.name) for call in self.actions[len(self._worded) :]]

    def _add_newest(self) -> bool:
        """It may take any room that is left, and goes without its ids rather than not at all."""
        [wording] = self._wordings(self.actions[:1])
        if self.sheet.put(BLOCK, wording.place, wording.brief):
            self.ids.update(wording.ids)
        elif not self.sheet.put(BLOCK, wording.place, compact(_outcome(self.actions[0]))):
            return False
        self._worded.append(wording)
        return True

    def _wordings(self, calls: list[PastCall]) -> list["_Wording"]:
        return [_Wording(call, self.read_before.get(call.place, _NONE_KNOWN)) for call in calls]


class _Wording:
    """An action's entry, short and long. Its ids say what it was done to, then what it made."""

    def __init__(self, call: PastCall, known: frozenset[str]) -> None:
        self.call, self.place = call, call.place
        given, returned = given_ids(call), _returned(call)
        made = [value for value in returned if value not in known]
        self.ids = tuple(dict.fromkeys([*given[: _MAX_IDS - min(len(made), 2)], *made] or returned))[:_MAX_IDS]
        self.brief = compact(_entry(call, {"ids": self.ids}))

    @property
    def detailed(self) -> str:
        call = self.call
        arguments = shorten(call.memo.input, _INPUT_CHARS)
        written = compact(arguments)
        others = [value for value in self.ids if value not in written]
        return compact(_entry(call, {"input": arguments, "ids": others, "result": call.memo.key_values}))


def _read_before(calls: Sequence[PastCall]) -> dict[tuple[int, int], frozenset[str]]:
    """The ids in each action's result that it did not make: a changed order comes back with its customer's id."""
    read: set[str] = set()
    known = {}
    for call, own in zip(calls, map(_own_ids, calls), strict=True):
        if own and call.kind == "read":
            read.update(own)
        elif read and not read.isdisjoint(own) and (returned := read.intersection(_returned(call))):
            known[call.place] = frozenset(returned)
    return known


def _outcome(call: PastCall) -> JsonObject:
    return {"turn": call.turn, "tool": clip(call.name, 80), "status": call.status}


def _entry(call: PastCall, details: JsonObject) -> JsonObject:
    error = shorten(call.memo.error, _ERROR_CHARS) if call.status == "error" else ""
    return _outcome(call) | {key: value for key, value in (details | {"error": error}).items() if value}


def _returned(call: PastCall) -> tuple[str, ...]:
    """The result's own ids: none from its lists, and none that the call was given."""
    given = given_ids(call)
    return tuple(
        f.value for f in call.memo.facts if f.origin == "output" and "[" not in f.path and f.value not in given
    )


def _own_ids(call: PastCall) -> tuple[str, ...]:
    return _returned(call) + given_ids(call)
