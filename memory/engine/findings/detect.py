"""Every rule that a save is checked against."""

from collections.abc import Iterator
from itertools import islice

from memory.engine.findings.backing import unbacked_claims
from memory.engine.findings.catalog import at_call, finding
from memory.engine.findings.ids import stale_ids, unknown_ids
from memory.engine.findings.repeats import refetched_results, repeated_side_effects
from memory.engine.findings.review import History, Turn
from memory.engine.records import Finding

MAX_PER_RULE = 20


def detect(turn: Turn, history: History) -> list[Finding]:
    """The turn's findings, the gravest kinds first."""
    found = (
        unbacked_claims(turn, history),
        repeated_side_effects(turn, history),
        stale_ids(turn, history),
        unknown_ids(turn, history),
        _failed_calls(turn),
        _delivery_faults(turn),
        refetched_results(turn, history),
    )
    return [fault for faults in found for fault in islice(faults, MAX_PER_RULE)]


def _failed_calls(turn: Turn) -> Iterator[Finding]:
    last_success = {call.past.name: call.past.position for call in turn.calls if call.past.status == "success"}
    for call in (call.past for call in turn.calls if call.past.status == "error"):
        recovered = last_success.get(call.name, -1) > call.position
        details = {"error": call.memo.error, "variant": "recovered" if recovered else ""}
        yield finding("tool_failed", call.name, details, at_call(call, "call"))


def _delivery_faults(turn: Turn) -> Iterator[Finding]:
    if turn.overlaps_turn is not None:
        evidence = {"turn": turn.overlaps_turn, "role": "earlier"}
        yield finding("overlapping_turns", "", {"otherTurn": turn.overlaps_turn}, evidence)
    if not turn.tools_captured:
        yield finding("tools_not_captured", "", {}, {"turn": turn.number, "role": "save"})
