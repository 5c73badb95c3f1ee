"""Where a reply says that something is done, and what the customer's message asked to have done."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from memory.engine.languages import WORD, common_words, either, language_of, pattern, plain, says
from memory.engine.languages.verbs import ANY, noun_action, verbs
from memory.engine.typed.speech import READ_CHARS

# own: "I cancelled it". event: "it was cancelled", or "Cancelled!". state: "it is cancelled".
# outcome: "see you on Friday", or "All set!", which tell of an action only in answer to a request for one.
Voice: TypeAlias = Literal["own", "event", "state", "outcome"]

SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\w)|(?<=\b[DdSs]r)\.|(?<=\b[DdSs]ra)\.)+[.!?]*")
_CLAUSE_BREAK = re.compile(rf"[,;:()—–]| - |[\u2600-\U0001ffff]|\b{either('grammar.but')}\b")
_QUOTED = re.compile(r"“[^”]{0,300}”|\"[^\"]{12,300}\"")
_LIST_ITEM = re.compile(r"\s*(?:[-•|>]|\d+\))")
_OUTCOMES = {name: name for name in ("book", "cancel", "pay", "ship", "send", "change")} | {"success": ANY}
_MAX_CLAIMS = 12


class Clause(NamedTuple):
    sentence: str
    start: int
    # Plain, and cut where it stops asserting: at a "not", a "will" or an "if".
    text: str
    # It is whole, and neither a list's item nor a label's value, so "Sent!" can stand in it.
    is_headline: bool
    language: str


@dataclass(frozen=True, slots=True)
class Claim:
    sentence: str
    start: int
    action: str
    voice: Voice


@dataclass(frozen=True, slots=True)
class Request:
    actions: frozenset[str]
    agrees: bool
    wants_another: bool
    asks_question: bool


def sentences(text: str) -> Iterator[re.Match[str]]:
    return SENTENCE.finditer(unicodedata.normalize("NFC", text[:READ_CHARS]))


def asserted_clauses(reply: str, *, until: str = "unreal") -> Iterator[Clause]:
    """The parts that are no question, condition, denial or quotation. `until` names one more list that ends them."""
    language = language_of(plain(reply[:READ_CHARS]))
    ends = [pattern(f"grammar.{name}", language) for name in ("negation", "condition", until)]
    for sentence in sentences(reply):
        statement, inverted, _ = _QUOTED.sub(" it ", plain(sentence[0].replace("¿", "\0"))).partition("\0")
        parts = _CLAUSE_BREAK.split(statement)
        for part in parts[:-1] if statement.rstrip().endswith("?") and not inverted else parts:
            stops = (found for end in ends for found in end.finditer(part) if not _goes_on(part, found))
            stop = min(stops, key=re.Match.start, default=None)
            is_value = ":" in statement.partition(part)[0][-25:] or f"({part}" in statement if part else False
            is_headline = not (stop or is_value or _LIST_ITEM.match(statement))
            yield Clause(sentence[0].strip(), sentence.start(), part[: stop and stop.start()], is_headline, language)
            if stop and stop.re is ends[1]:
                break


def read_claims(reply: str, message: str = "") -> list[Claim]:
    asked = {word[:-1] for word in WORD.findall(plain(message[:READ_CHARS])) if len(word) > 4} - common_words()
    claims = (
        Claim(clause.sentence, clause.start, action, voice)
        for clause in asserted_clauses(reply)
        for action, voice in _claims_in(clause, asked)
        # "Sorry, it has been shipped" and "that slot is booked" explain a refusal.
        if voice == "own" or not says("talk.taken", plain(clause.sentence))
    )
    return list(dict.fromkeys(claims))[:_MAX_CLAIMS]


def read_request(message: str) -> Request:
    actions: set[str] = set()
    text = plain(message[:READ_CHARS])
    for sentence in SENTENCE.findall(text):
        words = WORD.findall(sentence)
        if not sentence.endswith("?") or says("talk.polite", sentence):
            for before, word in zip(["", *words], words, strict=False):
                verb = verbs().get(word) or verbs().get(re.sub("(?:me)?l[oa]s?$", "", word))
                if verb and verb.form == "ask" and verb.action != "read" and not says("grammar.article", before):
                    actions.add(verb.action)
            actions.update([noun_action(sentence)] if says("talk.polite", sentence) else ())
    agrees = pattern("talk.yes").search(text[:25]) is not None and not text.rstrip().endswith("?")
    return Request(
        frozenset(actions - {""}), agrees or says("talk.go_ahead", text), says("talk.another", text), "?" in text
    )


def _goes_on(clause: str, stop: re.Match[str]) -> bool:
    """ "I confirm that it is booked" asserts what follows, and "o seu caso" is no "if"."""
    before = WORD.findall(clause[: stop.start()])[-1:]
    if stop[0] in ("that", "que", "che"):
        return any(says("grammar.announcing", word) for word in before)
    following = WORD.findall(clause[stop.end() :])[:2]
    if stop[0] == "se":  # A pronoun in "encontra-se" and "se canceló".
        return clause[: stop.start()].endswith("-") or any(_form(word) == "impersonal" for word in following)
    return stop[0] == "caso" and any(says("grammar.article", word) for word in before)


def _claims_in(clause: Clause, asked: set[str]) -> Iterator[tuple[str, Voice]]:
    text = clause.text
    is_sure = says("results.success", text)
    for match in WORD.finditer(text):
        word = match[0]
        verb = verbs().get(word)
        action, form = verb or (_unlisted(word, asked, is_sure), "own" if word.endswith(("ei", "é")) else "participle")
        if action not in ("", "read") and (voice := _voice(clause, match, form)) and (action := _sense(action, text)):
            yield action, "own" if is_sure else voice
    for name, action in _OUTCOMES.items():
        if says(f"results.{name}", text, clause.language) and not says("results.no_action", text):
            yield (noun_action(text) or ANY, "event") if action == ANY else (action, "outcome")
    if clause.is_headline and pattern("results.nod").fullmatch(" ".join(WORD.findall(text))):
        yield ANY, "outcome"


def _unlisted(word: str, asked: set[str], is_sure: bool) -> str:
    """A verb that no list has still tells of an action when it echoes the request: "aumenta", then "aumentei"."""
    past = re.fullmatch(r"(\w{3,}?)(?:u?ei|é|[ai][dt][oa]s?|ed)", word)
    echoes = past and not asked.isdisjoint([past[1], past[1][:-1], re.sub("q$", "c", past[1])])
    return ANY if echoes or (past and is_sure) else ""


def _voice(clause: Clause, verb: re.Match[str], form: str) -> Voice | None:
    words = [word for word in WORD.findall(clause.text[: verb.start()]) if not says("grammar.fillers", word)]
    before, after = " ".join(words[-3:]), clause.text[verb.end() :].split()[:1]

    def follows(name: str) -> bool:
        return any(found.end() == len(before) for found in pattern(f"grammar.{name}", clause.language).finditer(before))

    if form in ("own", "ask"):
        return "own" if form == "own" or follows("managed") else None
    if form == "we":  # "Cancelamos o seu pedido", but not "Enviamos para todo o Brasil".
        return "event" if not words and says("grammar.article", " ".join(after)) else None
    if form == "impersonal":
        return "event" if before.endswith("se") else None
    voices: tuple[Voice, ...] = ("own", "event", "state")
    if voice := next(filter(follows, voices), None):
        return voice
    has_verb = any(
        says(f"grammar.{name}", clause.text, clause.language) for name in ("own", "event", "state", "finite")
    )
    return "event" if clause.is_headline and len(words) <= 6 and not has_verb else None


def _sense(action: str, clause: str) -> str:
    """A vague verb takes its action from its object: "made a booking", "received the payment"."""
    thing = noun_action(clause)
    if says("results.no_action", clause) or (action == "receive" and thing != "pay"):
        return ""
    if action in ("receive", "confirm"):
        return thing if thing in ("pay", "book", "cancel", "refund") else action
    return thing if action == ANY and thing in ("book", "cancel", "refund", "pay", "send", "change") else action


def _form(word: str) -> str:
    return verbs()[word].form if word in verbs() else ""
