"""The kinds of field that requests share. Each is read leniently, since n8n and forms send nearly anything as text."""

import uuid
from datetime import datetime
from typing import Annotated

from memory.engine.errors import Refusal
from memory.engine.requests.declaring import Field
from memory.engine.values import Json, JsonObject, as_text, clip, embedded_json, read_time, whole_number

MAX_LABELS = 50
MAX_LABEL_CHARS = 100


def unwrapped(value: Json, field: str = "") -> Json:
    """Any value. JSON that came inside a string is taken out of it."""
    return embedded_json(value) if isinstance(value, str) else value


def read_as_text(value: Json, field: str) -> str:
    return "" if value is None else as_text(value)


def read_flag(value: Json, field: str) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "1", "false", "0", "none", ""):
        raise Refusal(f"{field} must be true or false.", field=field)
    return word in ("true", "1")


def read_object(value: Json, field: str) -> JsonObject:
    value = unwrapped(value)
    if value is None or value == "" or value == []:
        return {}
    if not isinstance(value, dict):
        raise Refusal(
            f'{field} must be an object, not "{clip(as_text(value), 40)}". In n8n, leave no text or space around '
            "the expression.",
            field=field,
        )
    return value


def read_labels(value: Json, field: str) -> tuple[str, ...]:
    """A list of short names, also given as one text with commas."""
    value = unwrapped(value)
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list) for item in items):
        raise Refusal(f"{field} must be a list of short texts.", field=field)
    labels = tuple(dict.fromkeys(text for item in items if item is not None and (text := as_text(item).strip())))
    if len(labels) > MAX_LABELS or any(len(label) > MAX_LABEL_CHARS for label in labels):
        raise Refusal(f"{field} takes up to {MAX_LABELS} texts of {MAX_LABEL_CHARS} characters each.", field=field)
    return labels


def limit_field(default: int, most: int) -> Field:
    def read(value: Json, field: str) -> int:
        if value is None or value == "":
            return default
        if not (limit := whole_number(as_text(value).strip().removesuffix(".0"))):
            raise Refusal(f"{field} must be a whole number from 1 to {most}.", field=field)
        return min(limit, most)

    return Field(read, minimum=1, maximum=most, default=default)


def read_moment(value: Json, field: str) -> datetime | None:
    if value is None or value == "":
        return None
    moment = read_time(value)
    if moment is None:
        raise Refusal(f"{field} must be a time such as 2027-01-12T14:00:00-03:00, or Unix seconds.", field=field)
    return moment


def read_uuid(value: Json, field: str = "") -> uuid.UUID | None:
    try:
        return uuid.UUID(value.strip()) if isinstance(value, str) else None
    except ValueError:
        return None


Text = Annotated[str, Field(read_as_text)]
Flag = Annotated[bool, Field(read_flag)]
Object = Annotated[JsonObject, Field(read_object)]
Labels = Annotated[tuple[str, ...], Field(read_labels)]
Moment = Annotated[datetime | None, Field(read_moment)]


def choice_field(*choices: str, default: str = "", required: bool = False) -> Field:
    def read(value: Json, field: str) -> str:
        if value in (None, "") and not required:
            return default
        for choice in choices:
            if str(value).strip().lower() == choice.lower():
                return choice
        raise Refusal(f"{field} must be one of {', '.join(choices)}.", field=field)

    return Field(read, kind=str, enum=list(choices), required=required)
