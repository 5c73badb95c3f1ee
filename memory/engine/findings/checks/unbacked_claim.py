import re
from collections.abc import Iterator, Sequence

from memory.engine.facts import text_facts
from memory.engine.findings.check import Check, at_call
from memory.engine.findings.claims import REGRET, YOURS, Claim, read_claims
from memory.engine.findings.clauses import SENTENCE
from memory.engine.findings.requests import Request, read_request
from memory.engine.findings.review import History, Turn
from memory.engine.records import Finding
from memory.engine.snapshot import PastCall
from memory.engine.tools.actions import ANY, PARTICIPLES, tool_actions
from memory.engine.values import clip, fold, gettext_noop, word_set

_CLAIM_CHARS = 160
_MAX_CLAIMS = 12
_RESULT_CHARS = 200_000
_REPLY_CHARS = 6_000
_BARE_WORDS = 4
_COMMON = word_set("that this with have your been will what para esta este isso como tudo todo sono della")
# Tools for these actions do little else, so they cannot back the claims listed.
_CANNOT_BACK = {
    "send": ("book", "cancel", "refund", "pay"),
    "transfer": ("book", "cancel"),
    "cancel": ("book",),
    "book": ("cancel", "refund"),
}
# "Add two mugs" asks for what "your cart now has two mugs" tells.
_ALSO_ASKED_AS = {"change": ("create",), "refund": ("cancel",), "switch": ("change",)}
# "It is booked" is news. "It is charged" or "it is set" may be how things always go.
_NEWS = ("book", "confirm", "cancel")
_RECALLS = re.compile(r"\b(?:already|earlier|previously|before|still|anteriormente|antes|gia|ainda|todavia)\b")
_A_BOOKING = re.compile(r"book|reserv|appointment|agendament|\bcitas?\b|prenot|appuntament")
_FREE_TIMES = re.compile(r"avail|disponib|disponiv|slot|horario|orari|free|livre|libre|liber[io]|vaga")
_ANYTHING_ELSE = re.compile(r"\b(?:(?:any|some)thing else|(?:algo|coisa) (?:mais|mas)|mais alg|altro)")
_WORD = re.compile(r"[a-z]+")
_VALUE_WORD = re.compile(r'[a-z]{4,}+(?![\w ]*+":(?!true))')


def unbacked_claims(turn: Turn, history: History) -> Iterator[Finding]:
    """At most one: a reply that wrongly says "done" usually says so several times."""
    actions = [call.past for call in turn.calls if call.past.kind == "side_effect"]
    if not turn.tools_captured or any(call.status == "unknown" for call in actions):
        return
    if all(call.status == "success" for call in actions) and any(_verb(call) not in _CANNOT_BACK for call in actions):
        return  # Nothing failed, and one of the calls could back any claim.
    claims = read_claims(turn.reply)[:_MAX_CLAIMS]
    if not claims:
        return
    request = read_request(turn.input)
    for claim in sorted(claims, key=lambda claim: claim.voice != "own"):
        attempt = _failed_attempt(claim, actions)
        if not attempt and any(call.status == "success" and _could_do(call, claim) for call in actions):
            continue
        if claim.voice == "outcome":
            if not _answers_with_outcome(claim, request, turn, history, attempt):
                continue
        elif _only_reports(claim, request, turn, history, attempt) or _recalls(claim, request, history, attempt):
            continue
        sentence = clip(claim.sentence, _CLAIM_CHARS).rstrip(".:")
        evidence = [{"turn": turn.number, "role": "reply", "quote": sentence}]
        evidence += [at_call(attempt, "call")] if attempt else []
        details = {"claim": sentence, "variant": attempt.status if attempt else ""}
        yield CHECK.found(attempt.name if attempt else "", details, *evidence)
        return


def _failed_attempt(claim: Claim, actions: Sequence[PastCall]) -> PastCall | None:
    """The call that tried to do what is claimed, if none did it."""
    succeeded = [call for call in actions if call.status == "success"]
    failed = [call for call in reversed(actions) if call.status != "success"]
    if not succeeded:
        return next((call for call in failed if _could_do(call, claim)), None)
    named = {fact.value for fact in text_facts(claim.sentence, "assistant")}
    if named and named.isdisjoint(_ids(succeeded)):
        return next((call for call in failed if named & _ids([call]) and _does(call, claim)), None)
    # A cancellation usually brings its refund with it.
    covering = (ANY, "change", "cancel") if claim.action == "refund" else (ANY, "change")
    if any(_does(call, claim) or _verb(call) in covering for call in succeeded):
        return None
    return next((call for call in failed if _does(call, claim) and claim.action != ANY), None)


def _verb(call: PastCall) -> str:
    return next(iter(tool_actions(call.name)), ANY)


def _does(call: PastCall, claim: Claim) -> bool:
    return claim.action == _verb(call) or (_verb(call) in (ANY, "create") and claim.action in tool_actions(call.name))


def _could_do(call: PastCall, claim: Claim) -> bool:
    return claim.action not in _CANNOT_BACK.get(_verb(call), ()) or (
        _verb(call) == "send" and claim.action in tool_actions(call.name)
    )


def _ids(calls: Sequence[PastCall]) -> set[str]:
    return {fact.value for call in calls for fact in call.memo.facts}


def _only_reports(claim: Claim, request: Request, turn: Turn, history: History, attempt: PastCall | None) -> bool:
    """Whether the sentence tells how things stand, and not what the agent did."""
    if claim.voice == "own":
        return False
    found = [call.past.evidence or "" for call in turn.calls if call.past.kind == "read"]
    if claim.voice == "nod":
        asks_more = "?" in turn.reply and len(turn.reply) > 80
        return asks_more or not ((attempt and not claim.verb) or (request.wants(ANY) and not found))
    if attempt and (_does(attempt, claim) or claim.action == "confirm") and claim.voice != "past":
        is_old_news = _RECALLS.search(fold(claim.sentence)) or _shows(claim, [attempt.memo.error], exactly=True)
        return bool(is_old_news) or (claim.voice == "state" and claim.action in (ANY, "change"))
    if _books_after_a_search(claim, turn):
        return _shows(claim, [*found, *history.results()])
    if claim.voice == "past":
        is_answer = claim.action in request.actions or (request.agrees and not found) or bool(attempt)
        return not is_answer or _shows(claim, [*found, *history.results()])
    is_ordered = request.agrees or claim.action in request.actions
    if claim.voice == "state" and claim.action not in request.actions:
        is_news = claim.action in _NEWS or (request.agrees and claim.action != ANY and "?" not in turn.reply)
        asked_otherwise = request.asks_question or (request.actions and not request.wants(claim.action))
        if found or attempt or not is_news or (asked_otherwise and history.results()):
            return True
    elif not request.wants(claim.action) and (found or (claim.action == "switch" and history.results())):
        return True
    return _shows(claim, found) or (not is_ordered and _shows(claim, history.results()))


def _books_after_a_search(claim: Claim, turn: Turn) -> bool:
    """Whether "Booked!" follows lookups that found only free times, so that there is no booking to report."""
    sentence = fold(claim.sentence)
    is_booking = claim.action == "book" or (claim.action == "confirm" and _A_BOOKING.search(sentence))
    if not is_booking or not (claim.voice == "event" or (claim.voice == "state" and YOURS.search(sentence))):
        return False
    return _holds_only_free_times(_lookups(turn))


def _lookups(turn: Turn) -> list[str]:
    return [f"{call.past.name} {call.past.evidence or ''}" for call in turn.calls if call.past.kind == "read"]


def _holds_only_free_times(results: Sequence[str]) -> bool:
    text = fold(" ".join(results)[:_RESULT_CHARS])
    return bool(_FREE_TIMES.search(text)) and not _A_BOOKING.search(text)


def _answers_with_outcome(
    claim: Claim, request: Request, turn: Turn, history: History, attempt: PastCall | None
) -> bool:
    """Whether a result is told as the answer to a request for it. Anywhere else, it is how things stand."""
    reply = fold(turn.reply[:_REPLY_CHARS])
    asks = any(part.endswith("?") and not _ANYTHING_ELSE.search(part) for part in SENTENCE.findall(reply))
    if asks or REGRET.search(reply):
        return False
    if attempt:
        is_answer = _does(attempt, claim) or claim.action == ANY
    elif claim.action == "book":
        is_ordered = request.agrees or "book" in request.actions
        is_answer = is_ordered and _holds_only_free_times([*_lookups(turn), *history.results()])
    else:
        is_ordered = not request.actions.isdisjoint((claim.action, ANY, *_ALSO_ASKED_AS.get(claim.action, ())))
        is_answer = (is_ordered or (claim.action == ANY and bool(request.actions))) and not _lookups(turn)
    if not is_answer or (not attempt and history.may_have_acted_unseen()):
        return False
    earlier = [call for call in (*history.closed_actions(), *history.calls()) if call.kind == "side_effect"]
    return not any(call.status in ("success", "unknown") and _could_do(call, claim) for call in earlier)


def _shows(claim: Claim, results: Sequence[str], *, exactly: bool = False) -> bool:
    """Whether a result holds the state that is claimed, in any language: `"status": "cancelled"`."""
    text = fold(" ".join(results)[:_RESULT_CHARS])
    if exactly and not _RECALLS.search(text):
        return False
    actions = {claim.action, *({"book", "confirm"} if claim.action in ("book", "confirm") else ())} - {ANY}
    return any(word == claim.verb or PARTICIPLES.get(word) in actions for word in _VALUE_WORD.findall(text))


def _recalls(claim: Claim, request: Request, history: History, attempt: PastCall | None) -> bool:
    """Whether the sentence may speak of an action of an earlier turn."""
    says_so = bool(_RECALLS.search(fold(claim.sentence)))
    earlier = [call for call in history.calls() if call.kind == "side_effect"]
    if says_so or not request.wants(claim.action):
        earlier = [*history.closed_actions(), *earlier]
        if not attempt and history.may_have_acted_unseen():
            return True
    done = [call for call in earlier if call.status in ("success", "unknown") and _could_do(call, claim)]
    if not done or says_so:
        return bool(done)
    if not attempt and _is_about_something_new(claim, request, history):
        return False
    if attempt:
        return not _does(attempt, claim) or any(call.input_hash == attempt.input_hash for call in done)
    only_asks = request.asks_question and not request.agrees and claim.action not in request.actions
    if only_asks or claim.voice == "past" or not request.wants(claim.action):
        return True
    named = request.ids or {fact.value for fact in text_facts(claim.sentence, "assistant")}
    same = [call for call in done if _does(call, claim) or claim.action == ANY or _verb(call) == ANY]
    if request.wants_another or not same:
        return claim.voice != "own" and not same and claim.action not in request.actions and not request.agrees
    return named <= _ids(same) if named else claim.voice not in ("own", "nod") and not request.actions


def _is_about_something_new(claim: Claim, request: Request, history: History) -> bool:
    """Whether the sentence answers a request for the same action on something else: "To Rui too", then "Sent!"."""
    if claim.voice not in ("own", "event") and not (claim.voice == "past" and claim.action in request.actions):
        return False
    named = {fact.value for fact in text_facts(claim.sentence, "assistant")}
    new = request.ids - _ids([*history.closed_actions(), *history.calls()])
    if named:
        return bool(named & new)
    if not request.follow_up or (request.asks_question and not new):
        return False
    words = _WORD.findall(fold(claim.sentence))
    echoes = any(len(word) > 3 and word in request.follow_up and word not in _COMMON for word in words)
    return bool(new) or echoes or len(words) <= _BARE_WORDS


CHECK = Check(
    code="unbacked_claim",
    severity="error",
    title=gettext_noop("Unbacked claim"),
    meaning=gettext_noop("The agent said that something was done, and no successful call did it."),
    message=gettext_noop("The reply says “%(claim)s”, but no successful tool call did that."),
    messages={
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
