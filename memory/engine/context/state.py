"""The one derived state that the state blocks are views of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from memory.engine.facts import Replacement, replacements
from memory.engine.intent import Intent, read_intent
from memory.engine.snapshot import Kind, PastCall, PastTurn, Snapshot
from memory.engine.values import Json, clip, compact

# A preview that nobody confirmed within this many turns has been dropped.
_OPEN_FOR_TURNS = 5


@dataclass(frozen=True, slots=True)
class State:
    intent: Intent
    turns: tuple[PastTurn, ...]
    calls: tuple[PastCall, ...]
    # The turn just before this one, when it failed, was refused or was never saved.
    broken_turn: PastTurn | None
    replaced: tuple[Replacement, ...]
    awaiting: tuple[PastCall, ...]
    last_error: PastCall | None
    # Reads of a record that a later action changed.
    outdated: frozenset[tuple[int, int]]


def given_ids(call: PastCall) -> tuple[str, ...]:
    return tuple(fact.value for fact in call.memo.facts if fact.origin == "input")


def cells_with_input(call: PastCall, given: Json) -> str:
    return compact([clip(call.name, 80), given or {}, call.status])[1:-1]


def call_cells(call: PastCall) -> str:
    """The tool, its input and its status, as cells of a row."""
    return cells_with_input(call, call.memo.input)


def utc_day(moment: datetime) -> str:
    return moment.astimezone(UTC).date().isoformat()


def utc_minute(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(" ", "minutes")[:16]


def clock(call: PastCall, today: str) -> str:
    """UTC to the minute, with the date only when it is not today's."""
    return utc_minute(call.at).removeprefix(today).lstrip()


def derive_state(snapshot: Snapshot) -> State:
    calls = with_kinds(snapshot.calls, snapshot.outside.tool_kinds)
    turns = _without_repeated_loads(snapshot.turns, snapshot.input)
    recent_from = min((turn.turn for turn in turns[-_OPEN_FOR_TURNS:]), default=0)
    unsettled = _unsettled([call for call in calls if call.turn >= recent_from])
    return State(
        intent=read_intent(snapshot.input),
        turns=turns,
        calls=calls,
        broken_turn=_broken_turn(snapshot.turns),
        replaced=replacements(calls),
        awaiting=tuple(call for call in unsettled if call.status == "pending"),
        last_error=next((call for call in reversed(unsettled) if call.status == "error"), None),
        outdated=_outdated(calls),
    )


def with_kinds(calls: tuple[PastCall, ...], kinds: Mapping[str, Kind]) -> tuple[PastCall, ...]:
    """`kinds` are those that operators have fixed, by tool."""
    if not kinds:
        return calls
    return tuple(call if kinds.get(call.name, call.kind) == call.kind else _of_other_kind(call) for call in calls)


def _of_other_kind(call: PastCall) -> PastCall:
    return replace(call, kind="read" if call.kind == "side_effect" else "side_effect")


def _broken_turn(turns: Sequence[PastTurn]) -> PastTurn | None:
    return turns[-1] if turns and turns[-1].state != "saved" else None


def _without_repeated_loads(turns: Sequence[PastTurn], current_input: str) -> tuple[PastTurn, ...]:
    """A load that was never saved says nothing new when the next turn has the same words."""
    if {turn.state for turn in turns} <= {"saved", "failed"}:
        return tuple(turns)
    kept: list[PastTurn] = []
    next_words = current_input.strip()
    for turn in reversed(turns):
        words = next((message.text for message in turn.memo.messages if message.role == "user"), "")
        if turn.state in ("saved", "failed") or words not in ("", next_words):
            kept.append(turn)
            next_words = words
    return tuple(reversed(kept))


def _unsettled(calls: Sequence[PastCall]) -> list[PastCall]:
    """Previews and errors that no later call of the same tool has dealt with."""
    open_calls: list[PastCall] = []
    for call in calls:
        if open_calls:
            open_calls = [earlier for earlier in open_calls if not _settles(call, earlier)][-10:]
        if call.status in ("pending", "error"):
            open_calls.append(call)
    return open_calls


def _settles(call: PastCall, earlier: PastCall) -> bool:
    if call.name != earlier.name:
        # A preview is often confirmed through another tool, by the ids that it was given or gave.
        previewed = {fact.value for fact in earlier.memo.facts}
        done = call.kind == "side_effect" and call.status == "success" and earlier.status == "pending"
        return done and bool(ids := given_ids(call)) and previewed.issuperset(ids)
    if earlier.status == "error":
        return True
    ids = given_ids(earlier)
    return not ids or ids[0] in given_ids(call)


def _outdated(calls: Sequence[PastCall]) -> frozenset[tuple[int, int]]:
    changed: set[str] = set()
    outdated = set()
    with_evidence = [call for call in reversed(calls) if call.evidence is not None]
    for call, given in zip(with_evidence, map(given_ids, with_evidence), strict=True):
        if given and call.kind == "side_effect" and call.status == "success":
            changed.update(given)
        elif given and call.kind == "read" and not changed.isdisjoint(given):
            outdated.add(call.place)
    return frozenset(outdated)
