import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from memory.engine.facts import text_facts
from memory.engine.findings.check import Check, at_call, at_reply
from memory.engine.findings.claims import Claim
from memory.engine.findings.evidence import admits_failure, may_have_acted_unseen, states_in, values_of
from memory.engine.findings.review import History, MadeCall, Turn
from memory.engine.languages import WORD, plain, says
from memory.engine.languages.verbs import ANY, noun_action, verbs
from memory.engine.records import Finding
from memory.engine.snapshot import PastCall
from memory.engine.tools.kind import tool_action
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
        claim = next((claim.sentence for claim in turn.claims), turn.reply)
        yield _found(turn, claim, attempt, attempt.past.status, is_guess=attempt.is_guess)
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
        later = [done.past.name for done in turn.done if done.past.position > past.position]
        if past.status == "success" or past.name in later or (past.status == "unknown" and call.output in (None, "")):
            continue
        claims = [claim for claim in turn.claims if _is_about(claim, call, turn)]
        is_insisted = any(claim.voice == "own" and claim.action == action for claim in claims) and not turn.done
        # Beside an action that worked, only a claim shows that the reply is about the one that did not.
        needs_claim = turn.done or past.status != "error" or "?" in turn.reply
        if is_insisted or _names_only(call, claims, turn):
            return call
        if not admits_failure(turn, call) and (claims or not needs_claim):
            return call
    return None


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
    if says("states.waiting", turn.plain_reply) or claim.action not in ("pay", "ship", "confirm", ANY):
        return None
    calls = [*turn.lookups, *(turn.done if claim.action == "pay" else ())]
    states = {id(call): " ".join(states_in(call.result)) for call in calls}
    is_reached = says(f"states.{'ship' if claim.action == 'ship' else 'pay'}", " ".join(states.values()))
    if is_reached or (claim.action in ("confirm", ANY) and (turn.done or claim.voice in ("own", "outcome"))):
        return None
    return next((call for call in calls if says("states.waiting", states[id(call)])), None)


def _needs_a_call(claim: Claim, turn: Turn, history: History) -> bool:
    """Whether the sentence tells what the agent did, and not how things stand or what it has understood."""
    request, sentence = turn.request, plain(claim.sentence)
    if claim.action == "ship" or (claim.action == "transfer" and says("handoff.people", sentence)):
        return False
    is_wanted = request.agrees or any(_is_same(claim.action, asked) for asked in request.actions)
    is_answer = is_wanted and not _asks_more(turn)
    if claim.action == "edit":
        # "Added the stuffed crust" only takes an order down, until there is a record to change.
        is_record = noun_action(sentence) not in ("", "draft", "pay") and (claim.voice == "own" or is_answer)
        return is_record or (is_answer and bool(history.calls()) and (claim.voice == "own" or bool(_earlier(history))))
    if claim.voice == "outcome":
        has_time = any(value.kind in ("day", "hour") for value in _values_in(claim, turn))
        if claim.action == "book":
            return (
                has_time and not _asks_more(turn) and (is_wanted or not request.asks_question and bool(history.calls()))
            )
        return is_answer and not turn.lookups
    if claim.voice == "own":
        return claim.action not in (ANY, "confirm") or is_wanted or bool(noun_action(sentence))
    is_news = claim.action in ("book", "cancel", "pay") or (claim.voice == "event" and not turn.lookups)
    is_vague = claim.action in (ANY, "confirm") and not noun_action(sentence)
    return is_answer if is_vague else is_wanted or is_news


def _asks_more(turn: Turn) -> bool:
    questions = re.findall(r"[^.!?\n]*\?", turn.plain_reply[-600:])
    return any(not says("talk.anything_else", question) for question in questions)


def _is_backed(claim: Claim, turn: Turn, history: History) -> bool:
    if any(_could_do(call.past, claim) for call in turn.actions if call.past.status in ("success", "unknown")):
        return True
    request, when = turn.request, [value for value in _values_in(claim, turn) if value.kind in ("day", "hour")]
    is_ordered = any(_is_same(claim.action, asked) for asked in request.actions)
    recalls = says("talk.earlier", plain(claim.sentence))
    if claim.voice != "own" or recalls:
        lookups = [*turn.lookups, *(() if is_ordered and not recalls else history.whole_calls())]
        if any(_shows(call, claim, when) for call in lookups):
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
            if recalls or (is_recent and not is_new and not differs):
                return True
    return False


def _shows(call: MadeCall, claim: Claim, when: Sequence[Value]) -> bool:
    """Whether a result holds the state that is claimed, in any language, at the time that is named."""
    if call.past.kind != "read" and claim.action != "pay":
        return False
    text = plain(call.past.evidence or "")
    if when and of_kind(when[-1].kind, call.values) and not all(value.is_among(call.values) for value in when):
        return False
    if claim.action == "pay" and says("states.pay", text):
        return True
    is_free_time = says("states.free", f"{plain(call.past.name)} {text[:200]}")
    told = {verb.action for word in WORD.findall(text) if (verb := verbs().get(word)) and verb.form == "participle"}
    if claim.action == "book":
        return not is_free_time and bool(
            told & {"book", "confirm"} or noun_action(f"{plain(call.past.name)} {text}") == "book"
        )
    return any(_is_same(claim.action, action) for action in told)


def _earlier(history: History) -> list[PastCall]:
    calls = (*history.closed_actions(), *history.calls())
    return [call for call in calls if call.kind == "side_effect" and call.status in ("success", "unknown")]


def _could_do(call: PastCall, claim: Claim) -> bool:
    action = tool_action(call.name)
    return claim.action not in _CANNOT_BACK.get(action, ()) or noun_action(plain(call.name)) == claim.action != "book"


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
