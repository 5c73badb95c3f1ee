"""A request's fields, declared once on the parameters that take them.

`tags: Annotated[tuple[str, ...], Field(read_labels), "What it is for."]`, on a function or a dataclass, reads and
checks `tags`, and puts it in the schema. A parameter whose type is a dataclass brings that class's fields.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, is_dataclass
from functools import cache, partial
from typing import Any, TypeVar, get_args, get_type_hints

from memory.engine.requests.bodies import camel_case
from memory.engine.requests.shapes import Shape, member, shape
from memory.engine.values import Json, JsonObject

T = TypeVar("T")


class Field:
    """One field. `read` takes its value (None when absent) and its name, and returns it checked or raises Refusal."""

    def __init__(self, read: Callable[[Json, str], object], *, name: str = "", kind: Any = None, **keywords: Any):
        # The schema shows the parameter's own type, unless `kind` gives the one that callers send.
        self.read, self.name, self.kind, self.keywords = read, name, kind, keywords


@dataclass(frozen=True, eq=False)
class Fields:
    """A value that is read from the whole body, since several fields, or one under several names, make it up."""

    read: Callable[[JsonObject], object]
    shape: Shape
    # Names that are accepted without being in the schema.
    aliases: Collection[str] = ()


@dataclass(frozen=True)
class Declaration:
    parameters: dict[str, Fields]
    shape: Shape
    accepted: frozenset[str]

    def read(self, body: JsonObject, **known: object) -> dict[str, Any]:
        return {name: fields.read(body) for name, fields in self.parameters.items() if name not in known} | known


@cache
def declaration(target: Callable[..., object]) -> Declaration:
    hints = get_type_hints(target, include_extras=True)
    parameters = {name: fields for name, hint in hints.items() if name != "return" and (fields := _fields(name, hint))}
    whole = {name: part for fields in parameters.values() for name, part in fields.shape.items()}
    return Declaration(parameters, whole, frozenset(whole).union(*(fields.aliases for fields in parameters.values())))


def read_request(request: Callable[..., T], body: JsonObject, **known: object) -> T:
    """`known` are the parameters that the caller has worked out itself."""
    return request(**declaration(request).read(body, **known))


def _fields(parameter: str, hint: Any) -> Fields | None:
    if isinstance(hint, type) and is_dataclass(hint):
        inner = declaration(hint)
        return Fields(partial(read_request, hint), inner.shape, inner.accepted)
    notes = getattr(hint, "__metadata__", ())
    description = " ".join(note for note in notes if isinstance(note, str))
    for note in notes:
        if isinstance(note, Fields):
            return note
        if isinstance(note, Field):
            name = note.name or camel_case(parameter)
            shown = member(note.kind or get_args(hint)[0], description, **note.keywords)
            return Fields(partial(_read_field, note, name), shape(**{name: shown}))
    return None


def _read_field(field: Field, name: str, body: JsonObject) -> object:
    return field.read(body.get(name), name)
