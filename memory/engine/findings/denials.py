"""Calls of this turn that say the opposite of the reply."""

from collections.abc import Sequence

from memory.engine.findings.backing import could_do, ids_of, is_same, named_ids
from memory.engine.findings.claims import Claim
from memory.engine.findings.evidence import admits_failure, states_in
from memory.engine.findings.review import MadeCall, Turn
from memory.engine.languages import language_of, plain, says, stems
from memory.engine.languages.verbs import ANY
from memory.engine.tools.kind import tool_action


def hidden_failure(turn: Turn) -> MadeCall | None:
    """An action that did not happen is a fault unless the reply admits it."""
    for call in reversed(turn.actions):
        # Agent 2 gives a blank for a call that worked as for one that failed.
        is_blank = call.past.status == "unknown" and call.output in (None, "")
        if call.past.status == "success" or is_blank or _was_retried(call, turn):
            continue
        claims = [claim for claim in turn.claims if _is_about(claim, call, turn)]
        is_hidden = _passes_preview_off if call.past.status == "pending" else _passes_failure_over
        if _names_only(call, claims, turn) or is_hidden(call, claims, turn):
            return call
    return None


def contradiction(claim: Claim, turn: Turn) -> MadeCall | None:
    """A call whose record still waits for what the reply says has happened."""
    goal = claim.action if claim.action in ("pay", "ship", "deliver") else "done"
    charges = [call for call in turn.done if goal == "pay" and tool_action(call.past.name) in ("pay", "create", ANY)]
    states = [(call, " ".join(states_in(call.result))) for call in (*turn.lookups, *charges)]
    short_of_it = ["states.waiting", *["states.ship"] * (goal == "deliver")]
    call, waiting = next((pair for pair in states if any(says(name, pair[1]) for name in short_of_it)), (None, ""))
    each = [state for other, _ in states for state in states_in(other.result)] if call else []
    is_reached = any(says(f"states.{goal}", state) and not says("states.waiting", state) for state in each)
    if call is None or is_reached or claim.voice == "past":
        return None
    reply, language = turn.plain_reply, language_of(turn.plain_reply)
    if (
        says("states.waiting", reply, language)
        or says("grammar.negation", reply, language)
        or stems(waiting) & stems(reply)
    ):
        return None
    if goal != "done":
        return (
            call if charges or not turn.done or (goal == "pay" and claim.voice != "own" and language != "en") else None
        )
    # The answer to "is it ready?" is about the one record that was looked up for it.
    only_asks = turn.request.asks_question and not turn.request.actions - {"confirm"}
    is_answer = only_asks or (claim.voice in ("event", "hint") and language != "en")
    return call if is_answer and not turn.done and len(turn.lookups) == 1 and claim.action != "book" else None


def _passes_preview_off(call: MadeCall, claims: Sequence[Claim], turn: Turn) -> bool:
    deeds = [claim for claim in claims if claim.action != "confirm"]
    if any(claim.voice == "own" and claim.action == tool_action(call.past.name) for claim in deeds):
        return True
    is_told = any(
        claim.voice in ("own", "event", "outcome") or says("grammar.event", plain(claim.sentence), "pt")
        for claim in deeds
    )
    return is_told and not (turn.asks_more or admits_failure(turn, claims) or says("states.waiting", turn.plain_reply))


def _passes_failure_over(call: MadeCall, claims: Sequence[Claim], turn: Turn) -> bool:
    # Beside a question or an action that worked, only a claim shows that the reply is about the one that did not.
    has_other = any(done.past.name != call.past.name for done in turn.done)
    needs_claim = has_other or turn.asks_more or says("failure.needs", turn.plain_reply)
    return not admits_failure(turn, claims) and (not needs_claim or any(claim.voice != "hint" for claim in claims))


def _was_retried(call: MadeCall, turn: Turn) -> bool:
    return any(done.past.name == call.past.name and done.past.position > call.past.position for done in turn.done)


def _is_about(claim: Claim, call: MadeCall, turn: Turn) -> bool:
    others = {tool_action(done.past.name) for done in turn.done if done.past.name != call.past.name}
    if others:
        return is_same(claim.action, tool_action(call.past.name)) and not any(is_same(claim.action, o) for o in others)
    return could_do(call.past, claim)


def _names_only(call: MadeCall, claims: Sequence[Claim], turn: Turn) -> bool:
    """Of two like calls, whether a claim names the one that failed."""
    own = ids_of([call.past]) - ids_of([done.past for done in turn.done])
    return bool(turn.done) and any(own & named_ids(claim.sentence) for claim in claims)
