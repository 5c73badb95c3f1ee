from collections.abc import Iterator, Sequence

from memory.engine.facts import Replacement, key_stem, replacements
from memory.engine.findings.check import Check, at_call, at_turn
from memory.engine.findings.inputs import ids_used
from memory.engine.findings.review import History, Turn
from memory.engine.records import Finding
from memory.engine.snapshot import Fact, Origin, PastCall
from memory.engine.values import gettext_noop

# This bounds the work on a turn of many calls.
_MAX_REPLAYS = 10


def stale_ids(turn: Turn, history: History) -> Iterator[Finding]:
    returned: set[str] = set()
    # The replacements since the turn's latest read: with the thread's history, and within the turn alone.
    known: dict[bool, dict[str, Replacement]] = {}
    replays = 0
    for at, call in enumerate(turn.calls):
        for fact in ids_used(call, turn):
            # An id that this turn fetched was current then, whatever came before.
            is_old = fact.value not in returned
            if is_old not in known and replays < _MAX_REPLAYS:
                before = [*(history.calls() if is_old else ()), *(other.past for other in turn.calls[:at])]
                known[is_old], replays = {change.old: change for change in replacements(before)}, replays + 1
            if (change := known.get(is_old, {}).get(fact.value)) and _is_same_thing(fact, change):
                earlier = [*history.calls(), *(other.past for other in turn.calls[:at])]
                yield _stale(call.past, fact, change, earlier)
        returned |= _values(call.past, "output") - _values(call.past, "input")
        if call.past.kind == "read":
            known.clear()


def _values(call: PastCall, origin: Origin) -> set[str]:
    return {fact.value for fact in call.memo.facts if fact.origin == origin}


def _stale(call: PastCall, fact: Fact, change: Replacement, earlier: Sequence[PastCall]) -> Finding:
    old = at_turn(change.old_turn, "old", tool=change.old_tool, path=change.old_path)
    new = at_turn(change.turn, "new", tool=change.tool, path=change.path)
    old |= _position_of(change.old, change.old_turn, change.old_tool, earlier)
    new |= _position_of(change.new, change.turn, change.tool, earlier)
    details = {
        **{"key": fact.key, "value": fact.value, "oldTool": change.old_tool, "oldTurn": change.old_turn},
        **{"newValue": change.new, "newTool": change.tool, "newTurn": change.turn},
    }
    used = at_call(call, "used", path=fact.path, value=fact.value)
    return CHECK.found(call.name, details, used, old | {"value": change.old}, new | {"value": change.new})


def _position_of(value: str, turn: int, tool: str, calls: Sequence[PastCall]) -> dict[str, int]:
    """Where in its turn the call that returned `value` stands, so that a link can go straight to it."""
    for call in reversed(calls):
        returned = (fact.value for fact in call.memo.facts if fact.origin != "input")
        if (call.turn, call.name) == (turn, tool) and value in returned:
            return {"position": call.position}
    return {}


def _is_same_thing(used: Fact, change: Replacement) -> bool:
    """A plain number may be a room in one place and a service in another."""
    return not used.value.isdigit() or key_stem(used.key) in ("", key_stem(change.key))


CHECK = Check(
    code="stale_id",
    severity="error",
    title=gettext_noop("Stale id"),
    meaning=gettext_noop("The agent used an id that a fresher result had replaced."),
    message=gettext_noop(
        "%(tool)s used %(key)s %(value)s, from %(oldTool)s in turn %(oldTurn)s. In turn %(newTurn)s, %(newTool)s "
        "had returned %(newValue)s."
    ),
    fix=gettext_noop(
        "Update the source that gave the old id, or correct the fact in this thread. Tell the agent to take ids "
        "from canonicalFacts."
    ),
    rule=stale_ids,
)
