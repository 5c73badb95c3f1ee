"""What a thread's turns and calls add up to. The blocks are views of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from operator import attrgetter
from typing import TYPE_CHECKING

from memory.engine.context.budget import Reason
from memory.engine.facts import Replacement, replacements
from memory.engine.intent import Intent, read_intent
from memory.engine.snapshot import Kind, PastCall, PastTurn, Place, Snapshot
from memory.engine.values import JsonObject

if TYPE_CHECKING:
    from memory.engine.settings import Settings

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
    # Reads of a record that a later action changed, and of times that it may have taken or freed.
    outdated: frozenset[Place]


def given_ids(call: PastCall) -> tuple[str, ...]:
    return tuple([fact.value for fact in call.memo.facts if fact.origin == "input"])


def brief(call: PastCall) -> JsonObject:
    ids = list(given_ids(call)[:2])
    return {"turn": call.turn, "tool": call.name} | ({"ids": ids} if ids else {})


def derive_state(snapshot: Snapshot) -> State:
    """Turns and calls go in the order in which they happened, which need not be that of their saves."""
    calls = tuple(sorted(with_kinds(snapshot.calls, snapshot.outside.tool_kinds), key=attrgetter("at", "place")))
    turns = _without_repeated_loads(snapshot.turns, snapshot.input)
    recent_from = min((turn.turn for turn in turns[-_OPEN_FOR_TURNS:]), default=0)
    unsettled = _unsettled([call for call in calls if call.turn >= max(recent_from, 1)])
    return State(
        intent=read_intent(snapshot.input),
        turns=tuple(sorted(turns, key=attrgetter("at", "turn"))),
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
    if {turn.state for turn in turns} <= {"saved", "failed", "withheld"}:
        return tuple(turns)
    kept: list[PastTurn] = []
    next_words = current_input.strip()
    for turn in reversed(turns):
        words = next((message.text for message in turn.memo.messages if message.role == "user"), "")
        if turn.state in ("saved", "failed", "withheld") or words not in ("", next_words):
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


def _outdated(calls: Sequence[PastCall]) -> frozenset[Place]:
    changed: set[str] = set()
    has_acted, outdated = False, set()
    for call in reversed(calls):
        if call.evidence is None:
            continue
        if call.kind == "side_effect" and call.status in ("success", "unknown"):
            changed.update(given_ids(call))
            has_acted = True
        elif call.kind == "read" and has_acted and (call.memo.tells == "times" or changed & {*given_ids(call)}):
            outdated.add(call.place)
    return frozenset(outdated)


def unusable_results(calls: Sequence[PastCall], now: datetime, settings: "Settings") -> dict[Place, Reason]:
    """The calls whose results no budget would admit, and why."""
    reasons: dict[Place, Reason] = {}
    answered: set[tuple[str, str, str]] = set()
    time_to_live = timedelta(seconds=settings.tool_ttl_seconds)
    for age, call in enumerate(reversed(calls)):
        # With no input there is no telling that two calls asked the same, unless they got the same.
        question = (call.name, call.input_hash, "" if call.memo.input else call.evidence or "")
        if call.evidence is None or age >= settings.last_tools:
            reasons[call.place] = "window"
        elif now - call.at > time_to_live:
            reasons[call.place] = "expired"
        elif question in answered and (call.kind == "read" or call.status == "pending"):
            reasons[call.place] = "superseded"
        elif call.status in ("success", "pending"):
            answered.add(question)
    return reasons
