"""Where a reply says that something is done, and what the customer's message asked to have done."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

from memory.engine.languages import WORD, common_words, either, language_of, pattern, plain, says
from memory.engine.languages.verbs import ANY, noun_action, verbs
from memory.engine.typed.speech import READ_CHARS

# own: "I cancelled it". event: "it has been cancelled", or "Cancelled!". state: "it is cancelled".
# past: "it was cancelled", which in English mostly tells history.
# outcome: "see you on Friday", or "All set!", which tell of an action only in answer to a request for one.
# hint: "Yes", or any other past tense, which counts only against a call that says otherwise.
Voice: TypeAlias = Literal["own", "event", "state", "past", "outcome", "hint"]

SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\w)|(?<=\b[DdSs]r)\.|(?<=\b[DdSs]ra)\.)+[.!?]*")
_CLAUSE_BREAK = re.compile(rf"[,;:()—–]| - |[\u2600-\U0001ffff]|\b{either('grammar.but')}\b")
_QUOTED = re.compile(r"“[^”]{0,300}”|\"[^\"]{12,300}\"")
_LIST_ITEM = re.compile(r"\s*(?:[-•|>]|\d+\))")
_OUTCOMES = ("book", "cancel", "pay", "refund", "ship", "deliver", "send", "change")
_ANY_PAST = re.compile(r"(\w{3,}?)(?:((?<![aei]r)u?ei|é)|(?:[ai]d|[aiu]t)[oa]s?|ed)")
_FUTURE = re.compile(r"\w{2}[aei]r(?:ei|emos|ao|é)\b")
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
    # "Can you confirm that it was refunded?" names an action and asks for none.
    only_checks: bool


def sentences(text: str) -> Iterator[re.Match[str]]:
    return SENTENCE.finditer(unicodedata.normalize("NFC", text[:READ_CHARS]))


def asserted_clauses(reply: str, message: str = "", *, until: str = "unreal") -> Iterator[Clause]:
    """The parts that are no question, condition, denial or quotation. `until` names one more list that ends them."""
    language = language_of(plain(f"{reply[:600]} {reply[:600]} {message[:200]}"))
    ends = [pattern(f"grammar.{name}", language) for name in ("negation", "condition", until)]
    for sentence in sentences(reply):
        statement, inverted, _ = _QUOTED.sub(" it ", plain(sentence[0].replace("¿", "\0"))).partition("\0")
        parts = _CLAUSE_BREAK.split(statement)
        for part in parts[:-1] if statement.rstrip().endswith("?") and not inverted else parts:
            stops = (found for end in ends for found in end.finditer(part) if not _goes_on(part, found))
            stop = min(stops, key=re.Match.start, default=None)
            before = statement.partition(part or " ")[0]
            is_value = ":" in before[-25:] or before.endswith("(") or len(before.rpartition(",")[0].split()) > 4
            is_headline = not (stop or is_value or _LIST_ITEM.match(statement))
            yield Clause(sentence[0].strip(), sentence.start(), part[: stop and stop.start()], is_headline, language)
            if stop and stop.re is ends[1]:
                break


def read_claims(reply: str, message: str = "") -> list[Claim]:
    asked = {word[:-1] for word in WORD.findall(plain(message[:READ_CHARS])) if len(word) > 4} - common_words()
    claims = (
        Claim(clause.sentence, clause.start, action, voice)
        for clause in asserted_clauses(reply, message)
        for action, voice in _claims_in(clause, asked)
        # "Sorry, it has been shipped" and "that slot is booked" explain a refusal.
        if voice == "own" or not says("talk.taken", plain(clause.sentence))
    )
    found = list(dict.fromkeys(claims))[:_MAX_CLAIMS]
    # "Is it booked?", then "Yes": the reply claims what the question named.
    question = [verbs()[word] for word in WORD.findall(plain(message[:60])) if word in verbs() and "?" in message[:60]]
    if ("book", "participle") in question and found and (found[0].voice, found[0].start) == ("hint", 0):
        found.append(replace(found[0], action="book", voice="state"))
    return found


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
    agrees = (
        says("talk.yes", text[:25]) or pattern("talk.bare_yes").fullmatch(text.strip(" .!")) is not None
    ) and not text.rstrip().endswith("?")
    return Request(
        frozenset(actions - {""}),
        agrees or says("talk.go_ahead", text),
        says("talk.another", text) and not says("talk.thanks", text),
        "?" in text,
        says("talk.checking", text) and not says("talk.go_ahead", text),
    )


def _goes_on(clause: str, stop: re.Match[str]) -> bool:
    """ "I confirm that it is booked" asserts what follows, and "o seu caso" is no "if"."""
    before = WORD.findall(clause[: stop.start()])[-1:]
    if stop[0] in ("that", "que", "che"):
        return any(says("grammar.announcing", word) for word in before) or (stop[0] == "that" and not before)
    following = WORD.findall(clause[stop.end() :])[:2]
    if stop[0] == "ser":  # "Acaba de ser reservado."
        return says("grammar.event", clause[: stop.start()][-10:])
    if stop[0] == "se":  # A pronoun in "encontra-se" and "se canceló".
        return clause[: stop.start()].endswith("-") or any(_form(word) == "impersonal" for word in following)
    return (
        (stop[0], following[:1]) == ("no", ["longer"])
        or stop[0] == "caso"
        and any(says("grammar.article", word) for word in before)
    )


def _claims_in(clause: Clause, asked: set[str]) -> Iterator[tuple[str, Voice]]:
    text = clause.text
    if says("results.no_action", text):
        return
    is_sure, has_verb = says("results.success", text), False
    for match in WORD.finditer(text):
        verb, past = verbs().get(match[0]), _ANY_PAST.fullmatch(match[0])
        if verb and verb.action != "read" and (voice := _voice(clause, match, verb.form)):
            if action := _sense(verb.action, text):
                has_verb = True
                yield action, "own" if is_sure else voice
        elif past and not verb and (voice := _voice(clause, match, "own" if past[2] else "participle")):
            # A verb that no list has still tells of an action when it echoes the request: "aumenta", "aumentei".
            echoes = clause.language != "en" and not asked.isdisjoint([past[1], past[1][:-1], past[1][:-1] + "c"])
            if echoes or is_sure or voice == "own" or says("grammar.event", text, clause.language):
                yield ANY, "own" if is_sure else voice if echoes else "hint"
    if clause.start == 0 and says("talk.affirms", text, clause.language) and len(text) < 20:
        yield ANY, "hint"
    if is_sure and not has_verb:
        yield _sense(ANY, text), "event"
    yield from ((action, "outcome") for action in _OUTCOMES if says(f"results.{action}", text, clause.language))
    if clause.is_headline and pattern("results.nod").fullmatch(" ".join(WORD.findall(text))):
        yield ANY, "outcome"


def _voice(clause: Clause, verb: re.Match[str], form: str) -> Voice | None:
    words = [
        word for word in WORD.findall(clause.text[: verb.start()]) if not says("grammar.fillers", word, clause.language)
    ]
    if len(words) > 1 and words[-1] in ("e", "y") and _ANY_PAST.fullmatch(words[-2]):
        words = words[:-2]  # The second of two verbs has the voice of the first.
    before, after = " ".join(words[-3:]), clause.text[verb.end() :].split()[:1]

    def follows(name: str) -> bool:
        return any(found.end() == len(before) for found in pattern(f"grammar.{name}", clause.language).finditer(before))

    if form in ("own", "ask"):
        return "own" if form == "own" or follows("managed") else None
    if form == "we":  # "Cancelamos o seu pedido", but not "Enviamos para todo o Brasil".
        return "event" if not words and says("grammar.article", " ".join(after)) else None
    if form == "impersonal":
        return "event" if before.endswith("se") else None
    voices: tuple[Voice, ...] = ("own", "event", "state", "past")
    if voice := next(filter(follows, voices), "state" if says("grammar.holds", clause.text[: verb.start()]) else None):
        return voice
    # With no verb beside it: "Enviado!", "Pedido cancelado para você", "Added 2 mugs". Not "the updated list".
    has_verb = any(says(f"grammar.{name}", clause.text, clause.language) for name in (*voices, "finite"))
    if verbs().get(verb[0]) == ("pay", "participle") and (says("grammar.article", " ".join(after)) or after == ["-se"]):
        return None  # "Paga o sinal" is no participle.
    stands_free = not (words and after) or not after[0].isalpha() or says("grammar.joins", after[0], clause.language)
    if _FUTURE.search(clause.text):
        return None
    if not words and after == ["by"] or any(says("grammar.joins", word) for word in words[-1:]):
        return None
    is_subject = len(words) <= 6 and not any(
        says("grammar.joins", word) for word in words[-2:-1] if word not in ("a", "as", "e", "de", "do", "da")
    )
    return "event" if clause.is_headline and stands_free and is_subject and not has_verb else None


def _sense(action: str, clause: str) -> str:
    """A vague verb takes its action from its object: "made a booking", "received the payment"."""
    thing = noun_action(clause)
    if action == "receive" and thing != "pay":
        return ""
    if action in ("receive", "confirm"):
        return thing if thing in ("pay", "book", "cancel", "refund") else action
    return thing if action == ANY and thing in ("book", "cancel", "refund", "pay", "send", "change") else action


def _form(word: str) -> str:
    return verbs()[word].form if word in verbs() else ""
