import re
from collections.abc import Iterator

from memory.engine.findings.check import Check, at_reply, at_turn
from memory.engine.findings.claims import sentences
from memory.engine.findings.review import History, Turn
from memory.engine.languages import either, pattern, plain, says
from memory.engine.profile import possible_profile
from memory.engine.records import Finding
from memory.engine.snapshot import PastTurn
from memory.engine.values import gettext_noop

# How each thing looks when a customer gives it.
_GIVEN = {
    "email": r"[\w.+-]@[\w-]+\.\w",
    "document": r"\b\d{3}\.\d{3}\.\d{3}-?\d\d\b|\d\.\d{3}/\d{4}|(?<!\d)\d{11}(?:\d{3})?(?!\d)"
    rf"|\b{either('asks.document')}\D{{0,12}}\d[\d. /-]{{8}}",
    "postcode": rf"\b\d{{5}}-\d{{3}}\b|\b{either('asks.postcode')}\D{{0,8}}\d{{4}}",
    "plate": r"\b[a-z]{3}-?\d[a-z\d]\d\d\b",
    "birth": rf"\b{either('asks.birth')}\D{{0,12}}\d|\b\d\d?/\d\d?/19\d\d\b",
    "address": rf"\b(?:{either('gives.address')}\b|r\.) ?[^\d?\n]{{3,40}}\d",
    "people": rf"\b(?:\d\d?|{either('time.numbers')}) {either('units.people')}\b",
    "payment": rf"\b{either('gives.payment')}\b",
}
_LOOKS = {name: re.compile(form) for name, form in _GIVEN.items()}
# A transcript spells the house's number out.
_STREET = re.compile(rf"\b(?i:{either('gives.address')}) (?:d\w+ |l\w+ )?[A-ZÀ-Ú]")
# "O número do voo", which an earlier "voo ZT482" answers.
_NUMBER_OF = re.compile(rf"\b{either('keys.id')} (?:\w{{1,3}} ){{1,2}}(\w{{3,}})")


def repeated_questions(turn: Turn, history: History) -> Iterator[Finding]:
    # After a refusal, the agent is right to ask for the value once more.
    if any(call.past.status == "error" for call in turn.calls) or says("failure.refused_value", turn.plain_reply):
        return
    for sentence in sentences(turn.reply):
        text = plain(sentence[0])
        asks = says("asks.request", text) or text.rstrip().endswith("?")
        if not asks or says("asks.fresh", text):
            continue
        for past in reversed(history.turns() if _things_in(text) else ()):
            if any(_gives(past, thing, history) and not _shows(text, thing) for thing in _things_in(text)):
                reply = at_reply(turn, sentence[0])
                details = {"question": reply["quote"], "otherTurn": past.turn}
                yield CHECK.found("", details, reply, at_turn(past.turn, "given"))
                return


def _things_in(question: str) -> list[str]:
    """What it asks for. "Shall I send it by email?" names a thing and does not ask for it."""
    request = pattern("asks.request").search(question)
    asked = question[request.start() :] if request else ""
    named = [
        name
        for name in (*_GIVEN, "name")
        if says(f"asks.{name}", question if name in ("name", "people", "payment") else asked)
    ]
    return named + [f"number of {noun}" for noun in _NUMBER_OF.findall(asked)]


def _gives(past: PastTurn, thing: str, history: History) -> bool:
    said = "\n".join(message.text[:2000] for message in past.memo.messages if message.role == "user")
    if thing == "name":
        asked = [
            m.text for t in history.turns() if t.turn == past.turn - 1 for m in t.memo.messages if m.role != "user"
        ]
        was_asked = says("asks.name", plain(" ".join(asked))) and re.match(r"\W*[A-ZÀ-Ú]\w+ (?:d\w+ )?[A-ZÀ-Ú]", said)
        return bool(was_asked or says("gives.name", plain(said), "pt") or _states_name(said))
    if thing == "address" and _STREET.search(said):
        return True
    if noun := thing.partition("number of ")[2]:
        return re.search(rf"\b{noun}\D{{0,12}}\d{{3}}", plain(said)) is not None
    return _shows(plain(said), thing)


def _states_name(message: str) -> bool:
    return len(message.split()) > 2 and "name" in possible_profile(message)


def _shows(text: str, thing: str) -> bool:
    return thing in _LOOKS and _LOOKS[thing].search(text) is not None


CHECK = Check(
    code="asked_again",
    severity="warning",
    title=gettext_noop("Asked again"),
    meaning=gettext_noop("The agent asked for something that the customer had already given."),
    message=gettext_noop("The reply asks “%(question)s”, and the customer had said that in turn %(otherTurn)s."),
    fix=gettext_noop(
        "Look in sentToAgent for the customer's words. If they are missing, raise the size limit. If they are "
        "there, tell the agent to read its memory before it asks."
    ),
    rule=repeated_questions,
)
