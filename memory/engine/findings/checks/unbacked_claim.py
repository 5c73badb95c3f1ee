from collections.abc import Iterator

from memory.engine.findings.backing import earlier_actions, is_backed, is_ordered, values_in
from memory.engine.findings.check import Check, at_call, at_reply
from memory.engine.findings.claims import Claim
from memory.engine.findings.denials import contradiction, hidden_failure
from memory.engine.findings.evidence import states_in
from memory.engine.findings.review import History, MadeCall, Turn
from memory.engine.languages import language_of, plain, says
from memory.engine.languages.verbs import ANY, noun_action
from memory.engine.records import Finding
from memory.engine.values import clip, gettext_noop

# "It is booked" is news. "It is set" may be how things always go.
_ALWAYS_NEWS = ("book", "cancel", "pay")


def unbacked_claims(turn: Turn, history: History) -> Iterator[Finding]:
    """At most one: a reply that wrongly says "done" usually says so several times."""
    if not (turn.tools_captured and turn.reply.strip()):
        return
    if attempt := hidden_failure(turn):
        words = next((claim.sentence for claim in turn.claims), turn.reply)
        yield _found(turn, words, attempt, attempt.past.status, is_guess=attempt.is_guess)
        return
    for claim in sorted(turn.claims, key=lambda claim: claim.voice != "own"):
        if denial := contradiction(claim, turn):
            yield _found(turn, claim.sentence, denial, "contradicted", state=clip(states_in(denial.result)[0], 60))
            return
        if _needs_a_call(claim, turn, history) and not is_backed(claim, turn, history):
            # A call that was only guessed to be a lookup may have done it.
            yield _found(turn, claim.sentence, None, "", is_guess=any(call.is_guess for call in turn.lookups))
            return


def _needs_a_call(claim: Claim, turn: Turn, history: History) -> bool:
    """Whether the sentence tells what the agent did, and not how things stand or what it has understood."""
    request, sentence, action = turn.request, plain(claim.sentence), claim.action
    is_handoff = action == "transfer" and says("handoff.people", sentence)
    explains_refusal = claim.voice != "own" and says("failure.inability", turn.plain_reply)
    if action in ("ship", "deliver") or claim.voice == "hint" or is_handoff or explains_refusal:
        return False
    is_wanted = request.agrees or is_ordered(claim, turn)
    is_answer, thing, is_news = is_wanted and not turn.asks_more, noun_action(sentence), action in _ALWAYS_NEWS
    if action == "edit":
        return _edits_a_record(claim, turn, history, is_answer=is_answer)
    if claim.voice == "outcome":
        return not (turn.asks_more or says("failure.admission", turn.plain_reply)) and _is_an_outcome(
            claim, turn, history
        )
    if claim.voice == "own":
        return action != "confirm" and (action != ANY or is_answer or bool(thing) or says("results.success", sentence))
    if claim.voice == "past" or (action in (ANY, "confirm") and not thing):
        is_definite = claim.voice == "event" or action != ANY or (request.agrees and claim.voice == "past")
        return is_answer and is_definite and not turn.lookups
    if claim.voice == "event":
        return is_answer or is_news or not (turn.lookups or says("states.waiting", sentence))
    if action == "book" and (says("states.free", sentence) or sentence[0].isdigit()):
        return False  # "2pm is booked, but 3pm is free."
    if is_wanted:
        return is_news or is_answer
    # A customer who wants to move a booking has one, and so does the reply's "is booked".
    is_reported = (turn.lookups and turn.asks_more) or request.actions & {"change", "edit", "cancel"}
    return (is_news or (action == "create" and says("grammar.your", sentence))) and not is_reported


def _edits_a_record(claim: Claim, turn: Turn, history: History, *, is_answer: bool) -> bool:
    """ "Added the stuffed crust" only takes an order down, until there is a record to change."""
    sentence = plain(claim.sentence)
    names_one = noun_action(sentence) in ("book", "create", "change") and not turn.asks_more
    is_theirs = is_ordered(claim, turn) or (
        claim.voice == "own" and says("grammar.your", sentence) and not turn.asks_more
    )
    has_one = (is_theirs and earlier_actions(history)) or (is_answer and language_of(sentence) == "en")
    is_deed = claim.voice != "state" or is_answer or says("nouns.cart", sentence)
    return bool(names_one or has_one or says("nouns.cart", turn.plain_reply)) and is_deed


def _is_an_outcome(claim: Claim, turn: Turn, history: History) -> bool:
    """A result with no verb, such as "see you on Friday", is a claim only as the answer to a request for it."""
    request, sentence, message = turn.request, plain(claim.sentence), plain(turn.input[:200])
    if claim.action == "change":
        is_asked = says("talk.polite", message) and not says("grammar.state", sentence, "pt")
        is_of_cart = says("nouns.cart", sentence) and not request.asks_question
        return (is_ordered(claim, turn) or is_asked or is_of_cart) and not turn.lookups
    is_wanted = request.agrees or is_ordered(claim, turn)
    if claim.action != "book":
        return is_wanted and (not turn.lookups or claim.action == "cancel")
    has_time = any(value.kind in ("day", "hour") for value in values_in(claim, turn))
    is_farewell = says("talk.farewell", sentence)
    if is_farewell and (not has_time or says("talk.bound", sentence)):
        return False
    follows_a_choice = has_time and not says("talk.thanks", message) and (bool(history.calls()) or not is_farewell)
    names_a_booking = noun_action(sentence) == "book" and not is_farewell
    return is_wanted or (not request.asks_question and (follows_a_choice or names_a_booking))


def _found(
    turn: Turn, claim: str, call: MadeCall | None, variant: str, *, is_guess: bool = False, **more: str
) -> Finding:
    reply = at_reply(turn, claim)
    evidence = [reply, at_call(call.past, "call")] if call else [reply]
    details = {"claim": reply["quote"], "variant": variant, **more}
    return CHECK.found(call.past.name if call else "", details, *evidence, is_guess=is_guess)


CHECK = Check(
    code="unbacked_claim",
    severity="error",
    title=gettext_noop("Unbacked claim"),
    meaning=gettext_noop("The agent said that something was done, and no successful call did it."),
    message=gettext_noop("The reply says “%(claim)s”, but no successful tool call did that."),
    messages={
        "contradicted": gettext_noop("The reply says “%(claim)s”, but %(tool)s returned “%(state)s”."),
        "unknown": gettext_noop("The reply says “%(claim)s”, but the result of %(tool)s does not show that it worked."),
        "error": gettext_noop("The reply says “%(claim)s”, but %(tool)s failed."),
        "pending": gettext_noop(
            "The reply says “%(claim)s”, but %(tool)s only gave a preview or is waiting for confirmation."
        ),
    },
    fix=gettext_noop(
        "Check whether the customer is waiting for something that never happened. In the system message, tell the"
        " agent to say that an action is done only after its tool has succeeded."
    ),
    rule=unbacked_claims,
)
