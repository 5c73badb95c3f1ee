"""What a sample conversation is written in."""

from dataclasses import dataclass, field
from typing import Literal

from memory.engine.values import Json, JsonObject


@dataclass(frozen=True, slots=True)
class Turn:
    said: str
    reply: str = ""
    # None leaves the field out of the save.
    calls: tuple[JsonObject, ...] | None = ()
    error: str = ""
    rating: int = 0
    comment: str = ""
    # "late" is saved only after the next turn has loaded.
    save: Literal["yes", "late", "never"] = "yes"
    # What a model answered when asked to summarize this turn.
    summary_answer: str = ""


@dataclass(frozen=True, slots=True)
class Story:
    thread: str
    name: str
    hours_ago: float
    tags: tuple[str, ...]
    turns: tuple[Turn, ...]
    settings: JsonObject = field(default_factory=dict)
    collections: tuple[str, ...] = ()
    closed_as: str = ""


def call(name: str, given: JsonObject, result: Json, ms: int = 240) -> JsonObject:
    return {"name": name, "input": given, "output": result, "durationMs": ms}
