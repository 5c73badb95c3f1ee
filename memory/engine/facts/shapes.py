"""Telling an id from other values, by the shape of the value and of its key."""

import re
from functools import lru_cache

from memory.engine.values import fold, word_set

MAX_ID_CHARS = 100
MAX_KEY_CHARS = 60


ID_WORDS = word_set(
    "id ids uid uuid guid sku skus ref reference referencia riferimento code codes cod codigo codigos codice codici "
    "number numbers num numero nro nr no identifier identificador identificativo protocol protocolo protocollo "
    "locator localizador serial slug"
)
_LINKING_WORDS = word_set("de do da del della di of the")
# "status_code" and "page_number" describe the reply, not a thing in the world.
_NOT_THINGS = word_set("status error erro errore http exit response result page pagina line row version")
_COUNTING_WORDS = word_set("num number numero nro nr no")
_WORD = re.compile(r"[A-Z]+(?![a-z])s?|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_TOKEN = re.compile(r"[#+]?\w[\w.@:/+|=-]*")
_DIGIT = re.compile(r"\d")
_LETTER = re.compile(r"[^\W\d_]")
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_LONG_NUMBER = re.compile(r"#\d{3,}|\+?\d{5,}|\+?\d{2,}(?:[./-]\d+){1,4}-\d+|\d{4,}[/-]\d+|\d+[/-]\d{4,}")
_DATE = re.compile(r"\d{4}[/-]\d\d?(?:[/-]\d\d?(?:[T_].*)?)?|\d\d?[./-]\d\d?[./-](?:\d\d|\d{4})|\d\d?/\d{4}")
# 500ml, 1.5x, 14h30, 30-day, 10:30am, 2nd, 1920x1080
_MEASURE = re.compile(r"\d{1,4}(?:[.:-]\d{1,3})*\+?(?:(?:-?[a-zºª]+)(?:[-/][a-z]+)*|AM|PM|[KMGT]B|[hx]\d+[a-z]*)")


@lru_cache(maxsize=4096)
def _words(key: str) -> tuple[str, ...]:
    return tuple(fold(word) for word in _WORD.findall(key if key.isascii() else fold(key)))


def key_words(key: str) -> tuple[str, ...]:
    """`serviceId`, `service_id` and `Service ID` all give ("service", "id")."""
    return _words(key[:MAX_KEY_CHARS])


def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith("sses"):
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us")) and len(word) > 3 else word


def key_stem(key: str) -> str:
    """The thing that a key identifies: `bookingId`, `booking.id` and `bookings` give "booking"; `id` gives ""."""
    return _stem(key[:MAX_KEY_CHARS])


@lru_cache(maxsize=4096)
def _stem(key: str) -> str:
    return " ".join(singular(word) for word in _words(key) if word not in ID_WORDS and word not in _LINKING_WORDS)


def names_an_id(key: str) -> bool:
    words = key_words(key)
    if words[-2:] == ("row", "number"):  # How n8n's Sheets node names the row to update.
        return True
    if not words or not _NOT_THINGS.isdisjoint(words):
        return False
    if words[-1] in ID_WORDS:
        return True
    # codigo_pedido and numero_pedido name a thing; number_of_guests and num_items count things.
    is_a_count = words[0] in _COUNTING_WORDS and (words[0] in ("number", "no") or words[-1].endswith("s"))
    return words[0] in ID_WORDS and not is_a_count


def is_email(value: str) -> bool:
    return len(value) <= MAX_ID_CHARS and _EMAIL.fullmatch(value) is not None


def is_date(value: str) -> bool:
    return _DATE.fullmatch(value) is not None


def looks_like_id(value: str) -> bool:
    """Whether a value is an id whatever its key: a code, a long number or an email, but no date or measure."""
    if not 3 <= len(value) <= MAX_ID_CHARS or not _TOKEN.fullmatch(value) or "://" in value:
        return False
    if "@" in value and is_email(value):
        return True
    if not _DIGIT.search(value) or is_date(value):
        return False
    if _LETTER.search(value):
        return not _MEASURE.fullmatch(value)
    return _LONG_NUMBER.fullmatch(value) is not None
