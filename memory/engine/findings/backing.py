"""Whether some call, of this turn or an earlier one, backs what a reply claims."""

import re
from collections.abc import Sequence
from datetime import timedelta

from memory.engine.facts import text_facts
from memory.engine.findings.claims import Claim
from memory.engine.findings.evidence import may_have_acted_unseen, states_in, values_of
from memory.engine.findings.review import History, MadeCall, Turn
from memory.engine.languages import WORD, plain, says
from memory.engine.languages.verbs import ANY, noun_action, verbs
from memory.engine.snapshot import PastCall
from memory.engine.tools.kind import tool_action
from memory.engine.tools.names import name_words
from memory.engine.typed import Value, of_kind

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


def is_backed(claim: Claim, turn: Turn, history: History) -> bool:
    if any(could_do(call.past, claim) for call in turn.actions if call.past.status in ("success", "unknown")):
        return True
    request, when = turn.request, [value for value in values_in(claim, turn) if value.kind in ("day", "hour")]
    is_asked = is_ordered(claim, turn) or _was_offered(claim, turn, history)
    recalls = says("talk.earlier", plain(claim.sentence))
    if claim.voice != "own" or recalls or request.only_checks:
        lookups = [*turn.lookups, *(() if (is_asked or request.agrees) and not recalls else history.whole_calls())]
        if any(_shows(call, claim, when) for call in lookups) and not (is_asked and claim.voice == "outcome"):
            return True
    if not is_asked and not request.agrees and may_have_acted_unseen(turn, history):
        return True
    new_ids = named_ids(turn.input) - ids_of(history.calls()) if named_ids(turn.input) else set()
    for call in reversed(earlier_actions(history)):
        if could_do(call, claim):
            values = values_of(call, turn)
            is_named = named_ids(claim.sentence) & ids_of([call]) or (when and all(v.is_among(values) for v in when))
            if is_named and (not is_asked or is_same(claim.action, tool_action(call.name))):
                return True
            differs = any(of_kind(value.kind, values) and not value.is_among(values) for value in when)
            is_new = is_asked or (claim.voice in ("own", "event") and (request.wants_another or bool(new_ids)))
            is_recent = turn.at - call.at < _FRESH or request.asks_question or claim.voice == "state"
            if recalls or request.only_checks or (is_recent and not is_new and not differs):
                return True
    return False


def is_ordered(claim: Claim, turn: Turn) -> bool:
    if turn.request.only_checks:
        return False
    asked = turn.request.actions - {"confirm"}
    is_vague = ANY in (claim.action, *asked) and bool(asked) and not turn.request.asks_question
    return is_vague or any(is_same(claim.action, action) for action in asked - {ANY} if claim.action != ANY)


def could_do(call: PastCall, claim: Claim) -> bool:
    """A name with no verb, such as `Google_Calendar1`, could do anything."""
    has_verb = any(word in verbs() for word in name_words(call.name))
    return not has_verb or claim.action not in _CANNOT_BACK.get(tool_action(call.name), ())


def is_same(one: str, other: str) -> bool:
    return one == other or ANY in (one, other) or any({one, other} <= group for group in _ALIKE)


def earlier_actions(history: History) -> list[PastCall]:
    calls = (*history.closed_actions(), *history.calls())
    return [call for call in calls if call.kind == "side_effect" and call.status in ("success", "unknown")]


def values_in(claim: Claim, turn: Turn) -> list[Value]:
    return [value for value in turn.said if 0 <= value.start - claim.start <= len(claim.sentence)]


def named_ids(text: str) -> set[str]:
    return {fact.value for fact in text_facts(text, "assistant")}


def ids_of(calls: Sequence[PastCall]) -> set[str]:
    return {fact.value for call in calls for fact in call.memo.facts}


def _was_offered(claim: Claim, turn: Turn, history: History) -> bool:
    """Whether the customer has just said yes to a question that offered this action."""
    if not turn.request.agrees or turn.request.asks_question or len(turn.input) > 60:
        return False
    said = " ".join(m.text for past in history.turns()[-1:] for m in past.memo.messages if m.role == "assistant")
    offer = WORD.findall(" ".join(re.findall(r"[^.!?\n]*\?", plain(said[-400:]))))
    offered = {verb.action for word in offer if (verb := verbs().get(word)) and verb.form == "ask"} - {"read"}
    return any(is_same(claim.action, action) for action in offered)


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
    return any(is_same(claim.action, action) for action in told)
