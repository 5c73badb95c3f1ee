"""Loose reading of single fields: either case for keys, JSON inside strings, numbers from forms."""

import re
from functools import cache

from memory.engine.errors import Refusal
from memory.engine.values import Cleaner, Json, JsonObject, as_text, clip, embedded_json, loads

MAX_LABEL = 200
MAX_ERROR = 2000
_ABSENT = ("", "null", "undefined")


def snake_case(name: str) -> str:
    return re.sub("([A-Z])", r"_\1", name).lower()


@cache
def _spellings(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*names, *map(snake_case, names))))


def pick(source: JsonObject, *names: str) -> Json:
    """The first of these camelCase fields, or their snake_case twins, that is not null."""
    for name in _spellings(names):
        if (value := source.get(name)) is not None:
            return value
    return None


def unpack(value: Json, cleaner: Cleaner) -> Json:
    """The object or list inside a string, stringified once or twice. Anything else is returned as it is."""
    if not isinstance(value, str):
        return value
    text = value
    if text.startswith(('"{', '"[')):
        try:
            text = cleaner.text(loads(text))
        except ValueError:
            return value
    inner = embedded_json(text, cleaner)
    return value if isinstance(inner, str) else inner


def read_list(value: Json, field: str, cleaner: Cleaner) -> list[Json] | None:
    """A list field's items; None when the field is absent. A lone object counts as a list of one."""
    value = unpack(value, cleaner)
    if value is None or (isinstance(value, str) and value.strip() in _ABSENT):
        return None
    if isinstance(value, dict):
        value = list(value.values()) if all(key.isdigit() for key in value) else [value]
    if not isinstance(value, list):
        raise wrong_shape(field, "a list", value)
    return [unpack(item, cleaner) for item in value]


def read_object(value: Json, field: str) -> JsonObject:
    if not isinstance(value, dict):
        raise wrong_shape(field, "an object", value)
    return value


def wrong_shape(field: str, expected: str, value: Json) -> Refusal:
    text = as_text(value)
    detail = f"{field} must be {expected}, but it is {clip(text, 60)!r}."
    if "[object Object]" in text:
        detail += " n8n turned an object into text: remove any text or space around the {{ expression }}."
    elif "{{" in text:
        detail += " n8n did not run the expression: switch the field from Fixed to Expression."
    return Refusal(detail, field=field)


def read_label(value: Json) -> str:
    """A name or an id: text or a whole number, trimmed and capped."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        return ""
    return clip(str(value).strip(), MAX_LABEL)


def read_error(value: Json) -> str:
    """The words of an error, which n8n gives as text or as an object."""
    if isinstance(value, dict):
        value = pick(value, "message", "description", "detail", "error") or value
    if not value or value in ("false", *_ABSENT):
        return ""
    return "error" if value is True else clip(as_text(value).strip(), MAX_ERROR)
