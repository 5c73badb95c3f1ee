"""Ids in running text: a message, a document, a tool's plain answer."""

import re
from collections.abc import Iterator

from memory.engine.facts.shapes import ID_WORDS, is_date, is_email, key_stem, looks_like_id, names_an_id
from memory.engine.snapshot import Fact, Origin
from memory.engine.values import fold, word_set

MAX_TEXT_FACTS = 30
SCANNED_CHARS = 20_000
_LABEL_CHARS = 60
# Links, and the marks that stand for a cut or a binary.
_NOT_PROSE = re.compile(r"(?:https?://|data:)\S+|…\[\+\d{1,9} \w{4,5}\]|\[binary [^\]]{1,140}\]")
_TOKEN = re.compile(r"[#+]?\w[\w.@/+-]*|[\n,;!?$€£]")
_LISTED_NAME = re.compile(r"(?::| [-–—|]) ([^\n.;|]{3,40})(?!\w)")
_MAY_HOLD_AN_ID = re.compile(r"[\d@]|[A-Z]{5}")
_CAPITALS = re.compile(r"[A-Z]{5,10}")
_LOCAL_NUMBER = re.compile(r"9?\d{4}[-.]?\d{4}")
_AREA_CODE = re.compile(r"(?<!\d)0?\d\d\)? ?(?:9 )?$")
_BETWEEN_KEY_AND_VALUE = word_set("is are was be e es era eh seria sao son sono o el il lo la it s should")
_LINKS = word_set("de do da del della dell di of")
_NOT_NAMES = word_set(
    "a an the my your our his her their this that and or for to with on in at from by as about use using "
    "um uma os as meu minha seu sua esse essa este esta ou para pra com no na em por un una mi tu su y con en "
    "mio mia tuo tua per i you me have has tem"
)


def text_facts(text: str, origin: Origin) -> tuple[Fact, ...]:
    """The ids that someone typed, each keyed by the words before it."""
    return prose_facts(text, origin, path="")


def prose_facts(text: str, origin: Origin, path: str) -> tuple[Fact, ...]:
    if not _MAY_HOLD_AN_ID.search(text, 0, SCANNED_CHARS):
        return ()
    text = _NOT_PROSE.sub(" ", text[:SCANNED_CHARS])
    found: dict[str, Fact] = {}
    for key, value, start in _ids(text):
        if value not in found:
            label = _words_before(text, start) if origin == "document" else ""
            if origin == "output":
                label = _listed_as(text, start, start + len(value))
            found[value] = Fact(key, value, path, origin, label)
            if len(found) == MAX_TEXT_FACTS:
                break
    return tuple(found.values())


def _ids(text: str) -> Iterator[tuple[str, str, int]]:
    before: list[str] = []
    for match in _TOKEN.finditer(text):
        token = match[0].rstrip(".@/+-")
        if not token.isalpha() or _CAPITALS.fullmatch(token):
            key = _id_key(token, before[-6:])
            if key and not _ends_a_phone(text, match.start(), token):
                yield key, token, match.start()
                before.clear()
                continue
        if match[0].endswith(".") and fold(token) not in ID_WORDS or not token[-1].isalnum():
            before.clear()
        else:
            before.append(token)


def _ends_a_phone(text: str, start: int, token: str) -> bool:
    """The 98765-0001 of (11) 98765-0001 is no id by itself, and erasure would not know it for the phone."""
    return bool(_LOCAL_NUMBER.fullmatch(token) and _AREA_CODE.search(text, max(start - 8, 0), start))


def _id_key(token: str, before: list[str]) -> str:
    """The key of a token that is an id, and "" for any other token."""
    if looks_like_id(token):
        return "email" if is_email(token) else _key(before)
    is_number = token.isdigit() or (len(token) == 2 and token[0].isupper() and token[1].isdigit())
    if (is_number or _CAPITALS.fullmatch(token)) and not is_date(token):
        key = _key(before)
        # Too plain to be an id alone: "order number 42" is one, "42" is not; "order 4821" is, "in 2024" is not.
        could_be_a_code = len(token) == 4 and token.isdigit() and not token.startswith(("19", "20"))
        if key != "id" and (names_an_id(key) or could_be_a_code and not token.endswith("00")):
            return key
        if before and fold(before[-1]) == "id":
            return key
    return ""


def _key(before: list[str]) -> str:
    words = list(before)
    while words and fold(words[-1]) in _BETWEEN_KEY_AND_VALUE:
        words.pop()
    if not words or not _is_name(words[-1]):
        return "id"
    last = words[-1]
    if not key_stem(last) and len(words) > 1 and _is_name(words[-2]):
        return f"{words[-2]} {last}".lower()
    for size in (2, 3):
        phrase = words[-size:]
        if len(phrase) == size and fold(phrase[0]) in ID_WORDS and (size == 2 or fold(phrase[1]) in _LINKS):
            return " ".join(phrase).lower()
    return last.lower() if last.istitle() or last.isupper() else last


def _is_name(word: str) -> bool:
    return word[0].isalpha() and len(word) <= 30 and fold(word) not in _NOT_NAMES


def _listed_as(text: str, start: int, end: int) -> str:
    """The name of an id that opens a line of a list: "- OPS-12: printer jam"."""
    before = text[max(start - 8, 0) : start].rpartition("\n")[2]
    name = None if before.strip("-*•#. 0123456789") else _LISTED_NAME.match(text, end)
    return name[1].strip() if name else ""


def _words_before(text: str, end: int) -> str:
    start = max(end - _LABEL_CHARS, 0)
    line = text[start:end].rpartition("\n")[2]
    return " ".join(line.split()[start > 0 and len(line) == end - start :])
