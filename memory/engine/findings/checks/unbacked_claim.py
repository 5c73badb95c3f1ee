import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from memory.engine.facts import text_facts
from memory.engine.findings.check import Check, at_call, at_reply
from memory.engine.findings.claims import Claim
from memory.engine.findings.evidence import admits_failure, may_have_acted_unseen, states_in, values_of
from memory.engine.findings.review import History, MadeCall, Turn
from memory.engine.languages import WORD, language_of, plain, says, stems
from memory.engine.languages.verbs import ANY, noun_action, verbs
from memory.engine.records import Finding
from memory.engine.snapshot import PastCall
from memory.engine.tools.kind import tool_action
from memory.engine.tools.names import name_words
from memory.engine.typed import Value, of_kind
from memory.engine.values import clip, gettext_noop

# For this long an action may be what "Done!" refers to. After that, the reply must name one of its values.
_FRESH = timedelta(hours=12)
# Tools for these actions do little else, so they cannot back the claims listed.
_CANNOT_BACK = {
    "send": ("book", "cancel", "refund", "pay"),
    "transfer": ("book", "cancel", "pay"),
    "cancel": ("book",),
    "book": ("cancel", "refund"),
}
_ALIKE = ({"change", "edit"}, {"book", "create", "confirm"}, {"cancel", "refund"}, {"send", "transfer"})


def unbacked_claims(turn: Turn, history: History) -> Iterator[Finding]:
    """At most one: a reply that wrongly says "done" usually says so several times."""
    if not (turn.tools_captured and turn.reply.strip()):
        return
    if attempt := _hidden_failure(turn):
        words = next((claim.sentence for claim in turn.claims), turn.reply)
        yield _found(turn, words, attempt, attempt.past.status, is_guess=attempt.is_guess)
        return
    for claim in sorted(turn.claims, key=lambda claim: claim.voice != "own"):
        if denial := _contradiction(claim, turn):
            yield _found(turn, claim.sentence, denial, "contradicted", state=clip(states_in(denial.result)[0], 60))
            return
        if _needs_a_call(claim, turn, history) and not _is_backed(claim, turn, history):
            # A call that was only guessed to be a lookup may have done it.
            yield _found(turn, claim.sentence, None, "", is_guess=any(call.is_guess for call in turn.lookups))
            return


def _hidden_failure(turn: Turn) -> MadeCall | None:
    """An action that did not happen is a fault unless the reply admits it."""
    for call in reversed(turn.actions):
        past, action = call.past, tool_action(call.past.name)
        if (
            past.status == "success"
            or _was_retried(call, turn)
            or (past.status == "unknown" and call.output in (None, ""))
        ):
            continue
        claims = [claim for claim in turn.claims if _is_about(claim, call, turn)]
        firm = [claim for claim in claims if claim.voice not in ("hint", "past", "state") and claim.action != "confirm"]
        if _names_only(call, claims, turn) or (
            past.status == "pending" and any(c.voice == "own" and c.action == action for c in firm)
        ):
            return call
        if past.status == "pending":
            is_past = any(
                claim.voice in ("hint", "state") and says("grammar.event", plain(claim.sentence), "pt")
                for claim in claims
            )
            if (firm or is_past) and not (
                _asks_more(turn) or admits_failure(turn, claims) or says("states.waiting", turn.plain_reply)
            ):
                return call
        elif not admits_failure(turn, claims):
            # Beside an action that worked, only a claim shows that the reply is about the one that did not.
            needs_claim = (
                any(done.past.name != past.name for done in turn.done)
                or _asks_more(turn)
                or says("failure.needs", turn.plain_reply)
            )
            if not needs_claim or any(claim.voice != "hint" for claim in claims):
                return call
    return None


def _was_retried(call: MadeCall, turn: Turn) -> bool:
    return any(done.past.name == call.past.name and done.past.position > call.past.position for done in turn.done)


def _is_about(claim: Claim, call: MadeCall, turn: Turn) -> bool:
    others = {tool_action(done.past.name) for done in turn.done if done.past.name != call.past.name}
    if others:
        return _is_same(claim.action, tool_action(call.past.name)) and not any(
            _is_same(claim.action, o) for o in others
        )
    return claim.action not in _CANNOT_BACK.get(tool_action(call.past.name), ())


def _names_only(call: MadeCall, claims: Sequence[Claim], turn: Turn) -> bool:
    """Of two like calls, whether a claim names the one that failed."""
    own = _ids([call.past]) - _ids([done.past for done in turn.done])
    return bool(turn.done) and any(own & _named(claim.sentence) for claim in claims)


def _contradiction(claim: Claim, turn: Turn) -> MadeCall | None:
    """A call of this turn whose record still waits for what the reply says has happened."""
    goal = claim.action if claim.action in ("pay", "ship", "deliver") else "done"
    charges = [call for call in turn.done if goal == "pay" and tool_action(call.past.name) in ("pay", "create", ANY)]
    states = [(call, " ".join(states_in(call.result))) for call in (*turn.lookups, *charges)]
    waiting = next(((call, state) for call, state in states if says("states.waiting", state)), None)
    if (
        waiting is None
        or claim.voice == "past"
        or any(says(f"states.{goal}", state) for _, state in states if goal != "done" or state != waiting[1])
    ):
        return None
    reply, language = turn.plain_reply, language_of(turn.plain_reply)
    if (
        says("states.waiting", reply, language)
        or says("grammar.negation", reply, language)
        or stems(waiting[1]) & stems(reply)
    ):
        return None
    if goal == "done":
        # The answer to "is it ready?" is about the record that was looked up for it.
        is_answer = (
            turn.request.asks_question
            and not turn.request.actions - {"confirm"}
            or claim.voice in ("event", "hint")
            and language != "en"
        )
        return waiting[0] if is_answer and not turn.done and len(turn.lookups) == 1 and claim.action != "book" else None
    return (
        waiting[0] if not turn.done or charges or goal == "pay" and claim.voice != "own" and language != "en" else None
    )


def _needs_a_call(claim: Claim, turn: Turn, history: History) -> bool:
    """Whether the sentence tells what the agent did, and not how things stand or what it has understood."""
    request, sentence, action = turn.request, plain(claim.sentence), claim.action
    is_handoff = action == "transfer" and says("handoff.people", sentence)
    if action in ("ship", "deliver") or claim.voice == "hint" or is_handoff:
        return False
    if claim.voice != "own" and says("failure.inability", turn.plain_reply):
        return False
    is_ordered = _is_ordered(claim, turn)
    is_answer = (request.agrees or is_ordered) and not _asks_more(turn)
    thing = noun_action(sentence)
    if action == "edit":
        # "Added the stuffed crust" only takes an order down, until there is a record to change.
        is_of_a_record = (thing in ("book", "create", "change") and not _asks_more(turn)) or says(
            "nouns.cart", turn.plain_reply
        )
        has_record = (
            is_of_a_record or (is_ordered and bool(_earlier(history))) or (is_answer and language_of(sentence) == "en")
        )
        return has_record and (claim.voice != "state" or is_answer or says("nouns.cart", sentence))
    if claim.voice == "outcome":
        return _is_an_outcome(claim, turn, history, is_ordered=is_ordered)
    if claim.voice == "own":
        return action != "confirm" and (action != ANY or is_answer or bool(thing) or says("results.success", sentence))
    if claim.voice == "past" or (action in (ANY, "confirm") and not thing):
        return (
            is_answer
            and not turn.lookups
            and (claim.voice == "event" or action != ANY or (request.agrees and claim.voice == "past"))
        )
    if claim.voice == "state" and not (request.agrees or is_ordered):
        # A customer who wants to move a booking has one, and so does the reply's "is booked".
        is_news = action in ("book", "cancel", "pay") or (action == "create" and says("grammar.your", sentence))
        return (
            is_news
            and (not turn.lookups or not _asks_more(turn))
            and not request.actions & {"change", "edit", "cancel"}
        )
    if claim.voice == "state":
        is_taken = action == "book" and (says("states.free", sentence) or sentence[0].isdigit())
        return not is_taken and (action in ("book", "cancel", "pay") or is_answer)
    return is_answer or action in ("book", "cancel", "pay") or not (turn.lookups or says("states.waiting", sentence))


def _is_an_outcome(claim: Claim, turn: Turn, history: History, *, is_ordered: bool) -> bool:
    request, sentence = turn.request, plain(claim.sentence)
    if _asks_more(turn) or says("failure.admission", turn.plain_reply):
        return False
    if claim.action != "book":
        is_asked = (
            is_ordered
            or (request.agrees and claim.action != "change")
            or (
                claim.action == "change"
                and says("talk.polite", plain(turn.input[:200]))
                and not says("grammar.state", sentence, "pt")
            )
            or says("nouns.cart", sentence)
            and not request.asks_question
        )
        return is_asked and (not turn.lookups or claim.action == "cancel")
    has_time = any(value.kind in ("day", "hour") for value in _values_in(claim, turn))
    if says("talk.farewell", sentence) and not (has_time and not says("talk.bound", sentence)):
        return False
    is_a_choice = (
        not request.asks_question and not says("talk.thanks", plain(turn.input[:100])) and bool(history.calls())
    )
    is_named = noun_action(sentence) == "book" and not says("talk.farewell", sentence) and not request.asks_question
    return is_ordered or request.agrees or is_named or (has_time and is_a_choice)


def _is_ordered(claim: Claim, turn: Turn) -> bool:
    if turn.request.only_checks:
        return False
    asked = turn.request.actions - {"confirm"}
    is_vague = ANY in (claim.action, *asked) and bool(asked) and not turn.request.asks_question
    return is_vague or any(_is_same(claim.action, action) for action in asked - {ANY} if claim.action != ANY)


def _was_offered(claim: Claim, turn: Turn, history: History) -> bool:
    """Whether the customer has just said yes to a question that offered this action."""
    if not turn.request.agrees or turn.request.asks_question or len(turn.input) > 60:
        return False
    said = " ".join(m.text for past in history.turns()[-1:] for m in past.memo.messages if m.role == "assistant")
    offer = WORD.findall(" ".join(re.findall(r"[^.!?\n]*\?", plain(said[-400:]))))
    offered = {verb.action for word in offer if (verb := verbs().get(word)) and verb.form == "ask"} - {"read"}
    return any(_is_same(claim.action, action) for action in offered)


def _asks_more(turn: Turn) -> bool:
    questions = re.findall(r"[^.!?\n]*\?", turn.plain_reply[-600:])
    return any(not says("talk.anything_else", question) for question in questions)


def _is_backed(claim: Claim, turn: Turn, history: History) -> bool:
    if any(_could_do(call.past, claim) for call in turn.actions if call.past.status in ("success", "unknown")):
        return True
    request, when = turn.request, [value for value in _values_in(claim, turn) if value.kind in ("day", "hour")]
    is_ordered = _is_ordered(claim, turn) or _was_offered(claim, turn, history)
    recalls = says("talk.earlier", plain(claim.sentence))
    if claim.voice != "own" or recalls or request.only_checks:
        lookups = [*turn.lookups, *(() if (is_ordered or request.agrees) and not recalls else history.whole_calls())]
        if any(_shows(call, claim, when) for call in lookups) and not (is_ordered and claim.voice == "outcome"):
            return True
    if not is_ordered and not request.agrees and may_have_acted_unseen(turn, history):
        return True
    new_ids = _named(turn.input) - _ids(history.calls()) if _named(turn.input) else set()
    for call in reversed(_earlier(history)):
        if _could_do(call, claim):
            values = values_of(call, turn)
            is_named = _named(claim.sentence) & _ids([call]) or (when and all(v.is_among(values) for v in when))
            if is_named and (not is_ordered or _is_same(claim.action, tool_action(call.name))):
                return True
            differs = any(of_kind(value.kind, values) and not value.is_among(values) for value in when)
            is_new = is_ordered or (claim.voice in ("own", "event") and (request.wants_another or bool(new_ids)))
            is_recent = turn.at - call.at < _FRESH or request.asks_question or claim.voice == "state"
            if recalls or request.only_checks or (is_recent and not is_new and not differs):
                return True
    return False


def _shows(call: MadeCall, claim: Claim, when: Sequence[Value]) -> bool:
    """Whether a result holds the state that is claimed, in any language, at the time that is named."""
    if call.past.kind != "read" and claim.action != "pay":
        return False
    text = plain(call.past.evidence or "")
    if when and of_kind(when[-1].kind, call.values) and not all(value.is_among(call.values) for value in when):
        return False
    if claim.action == "pay":
        states = " ".join(states_in(call.result))
        return says("states.pay", states or text) or (
            call.past.kind == "read" and not says("states.waiting", states) and noun_action(text) == "pay"
        )
    is_free_time = says("states.free", f"{plain(call.past.name)} {text[:200]}")
    told = {verb.action for word in WORD.findall(text) if (verb := verbs().get(word)) and verb.form == "participle"}
    if claim.action == "book":
        return not is_free_time and bool(
            told & {"book", "confirm"}
            or says("nouns.book", " ".join(name_words(f"{call.past.name} {call.past.evidence}")))
        )
    return any(_is_same(claim.action, action) for action in told)


def _earlier(history: History) -> list[PastCall]:
    calls = (*history.closed_actions(), *history.calls())
    return [call for call in calls if call.kind == "side_effect" and call.status in ("success", "unknown")]


def _could_do(call: PastCall, claim: Claim) -> bool:
    """A name with no verb, such as `Google_Calendar1`, could do anything."""
    has_verb = any(word in verbs() for word in name_words(call.name))
    return not has_verb or claim.action not in _CANNOT_BACK.get(tool_action(call.name), ())


def _is_same(one: str, other: str) -> bool:
    return one == other or ANY in (one, other) or any({one, other} <= group for group in _ALIKE)


def _values_in(claim: Claim, turn: Turn) -> list[Value]:
    return [value for value in turn.said if 0 <= value.start - claim.start <= len(claim.sentence)]


def _named(text: str) -> set[str]:
    return {fact.value for fact in text_facts(text, "assistant")}


def _ids(calls: Sequence[PastCall]) -> set[str]:
    return {fact.value for call in calls for fact in call.memo.facts}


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
