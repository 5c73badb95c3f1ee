"""What a field of a record is to a person: its id, name, date, amount or state, or what only a program needs."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, TypeAlias

from memory.engine.context.excerpts import PAYMENT_CODE
from memory.engine.facts.shapes import key_words, looks_like_id, names_an_id
from memory.engine.values import Json

# A `stamp` is a date that tells of the record, such as when it falls due, and not when its event takes place.
Role: TypeAlias = Literal["id", "name", "date", "stamp", "amount", "state", "place", "link", "plain", "prose", "noise"]

PROSE_CHARS = 80
_MAX_DEPTH = 4
_BY_KEY: dict[Role, str] = {
    "noise": r"kind|etag|object|self|sequence|html|zone|event type|created?|updated?|modified|criad[oa]|atualizad[oa]|"
    r"timestamp|mimetype|original|net",
    "state": r"status|state|estado|situacao|stato|stage|etapa|available|disponivel",
    "place": r"address|endereco|morada|direccion|street|rua|logradouro|bairro|location|local",
    "amount": r"price|preco|precio|prezzo|total|value|valor|amount|importe|cost|custo|fee|taxa|rate|balance|saldo",
    "name": r"name|nome|nombre|title|titulo|titolo|label|summary|description|descricao|subject|assunto|"
    r"service|servico|servicio|procedimento|product|produto|producto|item|itens|plano?|profissional",
}
_KEYS = {role: re.compile(rf"\b(?:{words})\b") for role, words in _BY_KEY.items()}
# These are noise wherever they stand in a path, even if they hold an id.
_PLUMBING = re.compile(r"\b(?:creator|organizer|reminders|headers|i cal|instance id|calendar id)\b")
_STAMP_KEY = re.compile(r"\b(?:due|venc|expir|valid|pa[yg]|paid|credit|confirm|cancel|nasc|birth|purchas|compra)")
_DATE_OR_HOUR = re.compile(r"(?:\d{4}-\d\d-\d\d|\d\d?/\d\d?(?:/\d{2,4})?\b|\d\d?(?::\d\d|h(?:\d\d)?)\b).{0,26}")
_LINK = re.compile(rf"https?://\S+|{PAYMENT_CODE}")


@lru_cache(maxsize=4096)
def _role_of_key(key: str) -> tuple[Role, bool]:
    """Also whether a date under this key is a stamp. In a path, the last name mostly decides."""
    path, last = " ".join(key_words(key)), " ".join(key_words(key.rpartition(".")[2]))
    if _PLUMBING.search(path):
        return "noise", True
    role: Role = next((role for role, words in _KEYS.items() if words.search(last)), "plain")
    if "." in key and _KEYS["place"].search(path.removesuffix(last)):
        # An address has a `state` and a `number` too.
        role = "place"
    elif names_an_id(key):
        role = "id"
    return role, _STAMP_KEY.search(path) is not None


def names_no_record(path: str) -> bool:
    """Whether what looks like an id there is only plumbing, or part of an address."""
    return _role_of_key(path[-60:])[0] in ("noise", "place")


def role_of(key: str, value: Json) -> Role:
    """`key` may be a path with dots."""
    role, is_stamp = _role_of_key(key[-60:])
    if role == "noise" or not isinstance(value, str):
        is_idle = role not in ("state", "noise") and (value is None or isinstance(value, bool) or value == 0)
        return "prose" if is_idle else role
    if _DATE_OR_HOUR.fullmatch(value):
        return "stamp" if is_stamp else "date"
    if len(value) > 20 and _LINK.fullmatch(value):
        return "link"
    if len(value) > PROSE_CHARS * (2 if role == "place" else 1):
        return "prose"
    return "id" if role == "plain" and " " not in value and looks_like_id(value) else role


def own_fields(record: Json, path: str = "", depth: int = _MAX_DEPTH) -> Iterator[tuple[str, Json]]:
    """The plain values of one record, by path. Those in its lists belong to other records."""
    if isinstance(record, list) and len(record) == 1:
        record = record[0]
    if isinstance(record, dict) and depth and not ("columns" in record and "rows" in record):
        for key, value in record.items():
            if isinstance(value, dict | list):
                yield from own_fields(value, f"{path}{key}.", depth - 1)
            elif value is not None and value != "":
                yield f"{path}{key}", value
