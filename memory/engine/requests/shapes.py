"""The shape of a JSON object, declared once. It both builds the object and describes it in the schema."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NewType, TypeAlias

import msgspec

from memory.engine.payloads.fields import snake_case
from memory.engine.values import Json, JsonObject, iso

# A path on this server, which a reply gives as a whole address.
Link = NewType("Link", str)


@dataclass(frozen=True, slots=True)
class Member:
    # A Python type, a shape, or a list that holds one shape.
    kind: Any
    # A dotted path of attributes, or a function of the object. By default, the member's own name in snake_case.
    source: str | Callable[[Any], object]
    # JSON Schema's keywords, such as `enum`.
    keywords: JsonObject
    required: bool


Shape: TypeAlias = dict[str, Member]


def member(
    kind: Any,
    description: str = "",
    *,
    source: str | Callable[[Any], Any] = "",
    required: bool = False,
    **keywords: Any,
) -> Member:
    return Member(kind, source, keywords | ({"description": description} if description else {}), required)


def shape(**members: Any) -> Shape:
    """Each is a `member(...)`, or just its kind."""
    declared = {name: given if isinstance(given, Member) else member(given) for name, given in members.items()}
    return {name: replace(given, source=given.source or snake_case(name)) for name, given in declared.items()}


def render(kind: Any, value: Any, origin: str = "") -> Json:
    """Reads an object's attributes into JSON. A dict is JSON already, and passes as it is."""
    if isinstance(kind, list):
        return [render(kind[0], item, origin) for item in value]
    if isinstance(kind, dict) and not isinstance(value, dict):
        return {
            name: render(part.kind, found, origin)
            for name, part in kind.items()
            # An inner shape with nothing to show is left out. Any other member is null then.
            if (found := _read(value, part.source)) is not None or not isinstance(part.kind, dict)
        }
    if isinstance(value, datetime):
        return iso(value)
    if kind is Link:
        return origin + value
    # The tables store "" where the API says null.
    return None if value == "" and kind == str | None else value


def json_schema(kind: Any) -> JsonObject:
    if isinstance(kind, Member):
        return json_schema(kind.kind) | kind.keywords
    if isinstance(kind, list):
        return {"type": "array", "items": json_schema(kind[0])}
    if isinstance(kind, dict):
        required = [name for name, part in kind.items() if part.required]
        properties = {name: json_schema(part) for name, part in kind.items()}
        return {"type": "object", "properties": properties} | ({"required": required} if required else {})
    return msgspec.json.schema(kind)


def _read(value: Any, source: str | Callable[[Any], object]) -> object:
    if callable(source):
        return source(value)
    for name in source.split("."):
        value = None if value is None else getattr(value, name)
    return value() if callable(value) else value
