import re
from collections.abc import Iterator
from datetime import timedelta

from memory.engine.context.open_items import own_ids
from memory.engine.context.state import given_ids
from memory.engine.findings.check import Check, at_call
from memory.engine.findings.evidence import values_of
from memory.engine.findings.inputs import with_known_input
from memory.engine.findings.review import History, Turn
from memory.engine.languages import plain, says, stems
from memory.engine.languages.verbs import ANY
from memory.engine.records import Finding
from memory.engine.snapshot import PastCall
from memory.engine.tools.kind import tool_action
from memory.engine.typed import Value, leaves, of_kind, payload_values
from memory.engine.values import gettext_noop

# After this long, the same order is the customer's next one, unless both are for a day that is still ahead.
_STILL_THE_SAME = timedelta(hours=12)
_COMPARED = 20


def repeated_side_effects(turn: Turn, history: History) -> Iterator[Finding]:
    actions = with_known_input(turn, "side_effect")
    earlier = history.calls_with_input(actions) if actions else ()
    done = {(call.name, call.input_hash): call for call in earlier}
    guessed = {call.past.position for call in turn.calls if call.is_guess}
    for at, call in enumerate(actions):
        same = done.get((call.name, call.input_hash))
        first = same or (_reworded(call, turn, history) if at < _COMPARED else None)
        is_resent = (
            turn.request.wants_another and tool_action(call.name) in ("send", ANY) and first and first.turn < call.turn
        )
        if first and call.status != "pending" and not is_resent and _still_stands(first, call, turn, history):
            variant = "reworded" if not same else "same_turn" if first.turn == call.turn else ""
            evidence = at_call(first, "first"), at_call(call, "again")
            is_guess = not same or call.position in guessed
            yield CHECK.found(call.name, {"otherTurn": first.turn, "variant": variant}, *evidence, is_guess=is_guess)
        if call.status == "success":
            done[call.name, call.input_hash] = call


def _reworded(call: PastCall, turn: Turn, history: History) -> PastCall | None:
    """An earlier call that made the same thing: the same values and ids, in much the same words."""
    if call.status != "success" or tool_action(call.name) in ("change", "cancel") or turn.number == 1:
        return None
    made = {fact.value for fact in call.memo.facts if fact.origin == "output"}
    # A message or an edit with other words is another one. Only what makes a record can make it twice.
    if (
        tool_action(call.name) in ("send", "transfer", "edit")
        and not of_kind("amount", _defining_values(call, turn))
        and (not own_ids(call) or "fromMe" in str(call.memo.key_values))
    ):
        return None
    for first in [
        other
        for other in history.calls()
        if (other.name, other.status, other.kind) == (call.name, "success", call.kind)
    ][::-1][:3]:
        ours, theirs = (_defining_values(one, turn) for one in (call, first))
        kinds = {value.kind for value in ours} & {value.kind for value in theirs}
        if any(not value.is_among(theirs) for value in ours if value.kind in kinds) or (
            made and not made - _ids(first) and call.memo.key_values == first.memo.key_values
        ):
            continue
        (words, numbers), (their_words, their_numbers) = _wording(call), _wording(first)
        likeness = len(words & their_words) / max(min(len(words), len(their_words)), 1)
        given, their_given = set(given_ids(call)), set(given_ids(first))
        is_for_the_same = given <= their_given or their_given <= given
        request, has_numbers = turn.request, numbers <= their_numbers or their_numbers <= numbers
        # The customer only asked after it, or made small talk.
        is_unasked = not (
            request.actions - {"confirm", "send", "pay", "edit"} or request.agrees or of_kind("amount", turn.heard)
        )
        if "hour" in kinds:
            is_repeat = likeness >= 0.3 and (is_unasked or not request.wants_another)
        elif is_unasked and not (request.wants_another and not kinds):
            is_repeat = "amount" in kinds or likeness >= 0.3
        else:
            is_repeat = has_numbers and likeness >= 0.75 and ("amount" in kinds or not request.wants_another)
        if is_repeat and is_for_the_same:
            return first
    return None


def _defining_values(call: PastCall, turn: Turn) -> list[Value]:
    values = payload_values(call.memo.input, call.at.astimezone(turn.at.tzinfo))
    fields = [value for value in values if not says("keys.content", value.key) and not says("keys.end", value.key)]
    return [value for value in fields or values if value.kind in ("day", "hour", "amount")]


def _ids(call: PastCall) -> set[str]:
    return {fact.value for fact in call.memo.facts}


def _wording(call: PastCall) -> tuple[set[str], set[str]]:
    text = plain(" ".join(str(leaf.value) for leaf in leaves(call.memo.input)))
    return stems(text), {number.lstrip("0") for number in re.findall(r"\d+", text)}


def _still_stands(first: PastCall, again: PastCall, turn: Turn, history: History) -> bool:
    if turn.at - first.at > _STILL_THE_SAME:
        days = of_kind("day", values_of(first, turn))
        if not any(
            day.readings and day.readings[0] >= turn.at.date() and day.is_among(values_of(again, turn)) for day in days
        ):
            return False
    return not _was_undone(first, again, turn, history)


def _was_undone(first: PastCall, again: PastCall, turn: Turn, history: History) -> bool:
    """Booking, cancelling that booking and booking again makes one booking."""
    if tool_action(first.name) == "cancel":
        return False
    made = {fact.value for fact in first.memo.facts}
    return any(
        (first.turn, first.position) < (call.turn, call.position) < (again.turn, again.position)
        and (call.kind, call.status) == ("side_effect", "success")
        and tool_action(call.name) in ("cancel", "change", "edit")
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
        "reworded": gettext_noop("%(tool)s had succeeded in turn %(otherTurn)s and ran again with the same values."),
        "same_turn": gettext_noop("%(tool)s succeeded and ran again with the same input in one turn."),
    },
    fix=gettext_noop(
        "Check for a double booking, charge or message. Tell the agent to read actionLedger before it acts, and "
        "have the tool refuse a duplicate."
    ),
    rule=repeated_side_effects,
)
