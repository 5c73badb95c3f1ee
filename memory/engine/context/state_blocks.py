"""The small blocks that describe the state of the thread. They report; none picks a tool or invents a goal."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from memory.engine.context.budget import Omission, Sheet
from memory.engine.context.shortening import shorten
from memory.engine.context.state import State, clock, given_ids, utc_day, utc_minute
from memory.engine.snapshot import PastCall, Snapshot
from memory.engine.values import Json, JsonObject

_MAX_LISTED = 5
_MAX_TOOLS = 20
_BROKEN = {"failed": "failed", "refused": "was refused", "unsaved": "was never saved"}


class Views:
    def __init__(self, sheet: Sheet, state: State, snapshot: Snapshot) -> None:
        self.sheet = sheet
        self.state = state
        self.snapshot = snapshot
        self._cuts: list[Omission] = []

    def add_warning(self) -> None:
        if turn := self.state.broken_turn:
            # Said even when its usual block is off: an agent that does not know may charge twice.
            block = "workingMemory" if self.sheet.is_on("workingMemory") else "toolCapture"
            self._put(block, "previousTurn", f"{_BROKEN[turn.state]}; its actions may have run")

    def add_urgent(self, chars: int) -> None:
        """What the agent would get wrong without."""
        floor, state = self.sheet.floor(chars), self.state
        self.add_conflicts(lambda value: True, floor)
        if state.intent in ("recall", "status", "no_tools"):
            self._put(
                "toolReuseGuard", "doNotRepeatTools", _names(c for c in state.calls if c.status == "success"), floor
            )
        if state.intent == "status":
            self._add_counts(floor)
        blind = [turn.turn for turn in state.turns[-10:] if turn.state == "saved" and not turn.tools_captured]
        self._put("toolCapture", "notCapturedInTurns", blind, floor)
        self._put("decisionState", "awaitingConfirmation", [_brief(c) for c in state.awaiting[-_MAX_LISTED:]], floor)

    def add_conflicts(self, is_sent: Callable[[str], bool], floor: int = 0) -> None:
        """A replaced value needs a warning only when the context still shows it somewhere."""
        conflicts = [
            {"key": r.key, "use": r.new, "not": r.old, "from": f"{r.tool}, turn {r.turn}"} for r in self.state.replaced
        ] + [
            {"key": c.key or "id", "use": c.replacement, "not": c.value, "from": "operator"}
            for c in self.snapshot.corrections
            if c.target == "fact" and c.action == "correct" and c.replacement
        ]
        self.sheet.remove("decisionState", ("conflicts",))
        self._put("decisionState", "conflicts", [c for c in conflicts if is_sent(c["not"])][-_MAX_LISTED:], floor)

    def add_working_memory(self, chars: int) -> None:
        floor, state = self.sheet.floor(chars), self.state
        if self.snapshot.input.strip():
            self._put("workingMemory", "intent", state.intent, floor)
        if error := state.last_error:
            self._put("workingMemory", "lastError", _brief(error) | {"error": shorten(error.memo.error, 120)}, floor)
        if state.calls or state.turns:
            self._put("freshness", "now", f"{utc_minute(self.snapshot.now)} UTC", floor)

    def add_rest(self, in_evidence: set[tuple[int, int]], expired: int) -> None:
        state = self.state
        reads = [call for call in state.calls if call.kind == "read" and call.place in in_evidence]
        outdated: dict[str, list[int]] = {}
        for call in reads:
            if call.place in state.outdated and call.turn not in outdated.setdefault(call.name, []):
                outdated[call.name].append(call.turn)
        self._put("freshness", "outdatedInTurns", outdated)
        self._put("freshness", "expiredResults", expired)
        self._add_task()
        latest = {call.name: call.status for call in state.calls}
        for status in sorted(set(latest.values())):
            self._put("operationalState", status, [name for name in latest if latest[name] == status][-_MAX_TOOLS:])
        reusable = {call.turn for call in reads if call.status == "success" and call.place not in state.outdated}
        self._put("toolReuseGuard", "reusableTurns", sorted(reusable))
        if saved := [turn for turn in state.turns if turn.state == "saved"]:
            self._put("toolCapture", "captured", "yes" if saved[-1].tools_captured else "no")

    def omissions(self) -> Iterator[Omission]:
        return (cut for cut in dict.fromkeys(self._cuts) if not self.sheet.get(cut.block, (cut.what,)))

    def _add_task(self) -> None:
        """Small talk has no task: one is named only when the latest turn's calls show it."""
        state = self.state
        latest = state.turns[-1].turn if state.turns else 0
        active = dict.fromkeys(value for call in state.calls if call.turn == latest for value in given_ids(call))
        self._put("workingMemory", "activeIds", list(active)[-3:])
        if state.awaiting and state.awaiting[-1].turn == latest:
            self._put("workingMemory", "goal", f"{state.awaiting[-1].name} is pending")
            self._put("workingMemory", "nextAction", "awaits confirmation")

    def _add_counts(self, floor: int) -> None:
        if not self.state.calls:
            self._put("statusAnswerMaterial", "calls", "none recorded", floor)
        today = utc_day(self.snapshot.now)
        for name in _names(self.state.calls):
            calls = [call for call in self.state.calls if call.name == name]
            counts: JsonObject = {"calls": len(calls), **Counter(call.status for call in calls)}
            self._put("statusAnswerMaterial", name, counts | {"last": clock(calls[-1], today)}, floor)

    def _put(self, block: str, name: str, value: Json, floor: int = 0) -> None:
        if value and not self.sheet.put_field(block, name, value, floor):
            self._cuts.append(Omission(block, name, self.sheet.why_not(block)))


def _names(calls: Iterable[PastCall]) -> list[str]:
    return list(dict.fromkeys(call.name for call in reversed(list(calls))))[:_MAX_TOOLS]


def _brief(call: PastCall) -> JsonObject:
    ids = list(given_ids(call)[:2])
    return {"turn": call.turn, "tool": call.name} | ({"ids": ids} if ids else {})
