from collections.abc import Iterator

from memory.engine.findings.check import Check, at_call
from memory.engine.findings.inputs import with_known_input
from memory.engine.findings.review import History, Turn
from memory.engine.records import Finding
from memory.engine.snapshot import PastCall
from memory.engine.tools.actions import tool_actions
from memory.engine.values import gettext_noop


def repeated_side_effects(turn: Turn, history: History) -> Iterator[Finding]:
    actions = with_known_input(turn, "side_effect")
    earlier = history.calls_with_input(actions) if actions else ()
    done = {(call.name, call.input_hash): call for call in earlier}
    for call in actions:
        first = done.get((call.name, call.input_hash))
        if first and call.status != "pending" and not _was_undone(first, call, turn, history):
            details = {"otherTurn": first.turn, "variant": "same_turn" if first.turn == call.turn else ""}
            yield CHECK.found(call.name, details, at_call(first, "first"), at_call(call, "again"))
        if call.status == "success":
            done[call.name, call.input_hash] = call


def _was_undone(first: PastCall, again: PastCall, turn: Turn, history: History) -> bool:
    """Booking, cancelling that booking and booking again makes one booking."""
    if "cancel" in tool_actions(first.name):
        return False
    made = {fact.value for fact in first.memo.facts}
    return any(
        (first.turn, first.position) < (call.turn, call.position) < (again.turn, again.position)
        and (call.kind, call.status) == ("side_effect", "success")
        and "cancel" in tool_actions(call.name)
        and any(fact.origin == "input" and fact.value in made for fact in call.memo.facts)
        for call in (*history.calls(), *(made_call.past for made_call in turn.calls))
    )


CHECK = Check(
    code="repeated_side_effect",
    severity="error",
    title=gettext_noop("Repeated action"),
    meaning=gettext_noop("An action that had already succeeded ran again with the same input."),
    message=gettext_noop("%(tool)s had succeeded in turn %(otherTurn)s and ran again with the same input."),
    messages={
        "same_turn": gettext_noop("%(tool)s succeeded and ran again with the same input in one turn."),
    },
    fix=gettext_noop(
        "Check for a double booking, charge or message. Tell the agent to read actionLedger before it acts, and "
        "have the tool refuse a duplicate."
    ),
    rule=repeated_side_effects,
)
