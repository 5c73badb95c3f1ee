"""One value, however it was written."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

ValueKind: TypeAlias = Literal["day", "hour", "amount", "quantity", "code", "link"]


@dataclass(frozen=True, slots=True)
class Value:
    kind: ValueKind
    # What it may mean, likeliest first: "sexta" is any Friday nearby, and "às 2" is 02:00 or 14:00.
    # A day is a `date`, an hour a `time`, an amount cents, a quantity (number, noun), and a code or link a string.
    readings: tuple[Any, ...]
    text: str
    # Where it stood: its place in a text, and the words of its path in a payload.
    start: int = 0
    key: str = ""
    # The words that name its record, such as a product's.
    about: str = ""

    def is_among(self, others: Iterable["Value"]) -> bool:
        return any(other.kind == self.kind and not set(self.readings).isdisjoint(other.readings) for other in others)


def of_kind(kind: ValueKind, values: Iterable[Value]) -> list[Value]:
    return [value for value in values if value.kind == kind]
