"""What a block of the context is, and the parts that several blocks are made of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from memory.engine.context.budget import Offer, Omission, Part, Subject
from memory.engine.context.excerpts import NO_TERMS, Terms
from memory.engine.context.scene import Scene
from memory.engine.context.shortening import says_nothing, shorten
from memory.engine.values import Json, JsonObject, compact

# What stands before and after a block's entries.
FIELDS, LIST, VALUE = ("{", "}"), ("[", "]"), ("", "")
# A block yields what it could send, and what it holds back whatever the budget.
Offers: TypeAlias = Iterable[Offer | Omission]


@dataclass(frozen=True, slots=True)
class Block:
    name: str
    # What it is for, in words for an operator.
    purpose: str
    brackets: tuple[str, str]
    build: Callable[[Scene, Part], Offers]
    is_default: bool = True


def table(*columns: str) -> tuple[str, str]:
    return f'{{"columns":{compact(columns)},"rows":[', "]}"


def field(block: Part, worth: float, name: str, value: Json) -> Offers:
    """A field of the block, whole or not at all. An empty value is not offered."""
    if value:
        yield Offer(worth, [Part(block, name, f"{compact(name)}:{compact(value)}")], Subject(name))


def entry(group: Part, order: Any, fields: JsonObject) -> Part:
    """An object that has these fields, and is sent once it has a member too."""
    return Part(group, order, compact(fields)[:-1] + ("," if fields else ""), "}")


def shortenable(group: Part, order: Any, name: str | None, value: Json, terms: Terms = NO_TERMS) -> Part:
    """A field, or with no name a member of a list, that is shortened to the limit that it gets."""
    label = "" if name is None else f"{compact(name)}:"

    def within(limit: int) -> str:
        short = shorten(value, limit - len(label), terms)
        return "" if says_nothing(short) else label + compact(short)

    return Part(group, order, label + compact(value), shorten=within)


def steps(part: Part, subject: Subject, *worths_and_limits: tuple[float, int]) -> list[Offer]:
    """Offers of more and more of a part, up to the first limit that holds it whole."""
    offers = []
    for worth, limit in worths_and_limits:
        offers.append(Offer(worth, (part,), subject, limit))
        if limit >= len(part.text):
            break
    return offers
