"""What a reader is told, and what it gives back."""

from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Literal, TypeAlias

from memory.engine.values import Json, JsonObject

DateOrder: TypeAlias = Literal["dmy", "mdy"]
Unit: TypeAlias = Literal["line", "item", "execution"]

MAX_PLACES = 20


@dataclass(frozen=True, slots=True)
class Options:
    """Answers to what a file can leave open. Times with no zone are in `zone`, or else in the project's."""

    date_order: DateOrder | None = None
    zone: tzinfo | None = None
    thread: str = ""
    project_zone: tzinfo = UTC


@dataclass(frozen=True, slots=True)
class Place:
    """Where something stands in the source. Never its content, since reports outlive erasure."""

    unit: Unit
    number: str

    def __str__(self) -> str:
        return f"{self.unit} {self.number}"


@dataclass(frozen=True, slots=True)
class Record:
    """One value of a file. `key` is the name that it stood under, which for a Redis list is its session."""

    place: Place
    value: Json
    key: str = ""


@dataclass(frozen=True, slots=True)
class Turn:
    """`body` is a save's. One from n8n adds `isOnlyTurn`: whether its run id alone can stand for it.

    One with no time adds `previousId`: the `messageId` of the turn before it.
    """

    place: Place
    body: JsonObject


@dataclass(slots=True)
class Remarks:
    """How often each reason applied, with its first few places."""

    entries: list[JsonObject] = field(default_factory=list)

    def add(self, reason: str, place: Place | None = None) -> None:
        entry = next((entry for entry in self.entries if entry["reason"] == reason), None)
        if entry is None:
            self.entries.append(entry := {"reason": reason, "count": 0, "places": []})
        entry["count"] += 1
        if place and len(entry["places"]) < MAX_PLACES:
            entry["places"].append(str(place))

    @property
    def count(self) -> int:
        return sum(entry["count"] for entry in self.entries)


@dataclass(slots=True)
class Report:
    """`skipped` was left out. `notes` is about what was read, but on an assumption."""

    skipped: Remarks = field(default_factory=Remarks)
    notes: Remarks = field(default_factory=Remarks)
