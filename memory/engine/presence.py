"""Counts different customers, conversations and threads in any run of days, from totals that can be added up.

Each of them is a subject. For every day on which a subject was seen, it is active that day, and it comes back from the
day on which it was seen before. The different subjects of a period are its active ones, less those that came back from
a day inside the period.
"""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import pairwise

from memory.engine.measures import Cell

THREAD, CONVERSATION, HELPED, PERSON = "thread", "conversation", "helped", "person"
SEEN = "seen:"


def topic_kind(topic: str) -> str:
    return f"topic-{topic}"


def active_metric(kind: str) -> str:
    return f"active:{kind}"


def back_metric(kind: str) -> str:
    """Its label is the earlier day."""
    return f"back:{kind}"


def seen_cells(*, thread: int, first_turn: int | None, person: int | None, topic: str, handed_off: bool) -> list[Cell]:
    """The subjects of one turn. `first_turn` is its conversation's, and a thread with no contact is its own person."""
    conversation = f"{thread}-{first_turn or 0}"
    subjects = {THREAD: thread, CONVERSATION: conversation, PERSON: person or f"t{thread}"}
    if handed_off:
        subjects[HELPED] = conversation
    if topic:
        subjects[topic_kind(topic)] = thread
    return [Cell(f"{SEEN}{kind}:{name}") for kind, name in subjects.items()]


def visit_cells(seen_metric: str, days: Iterable[date]) -> Iterator[Cell]:
    """What one subject adds to the totals, given all the days on which it was seen."""
    kind, ordered = seen_metric.split(":")[1], sorted(days)
    for day in ordered:
        yield Cell(active_metric(kind), day=day.toordinal())
    for earlier, day in pairwise(ordered):
        yield Cell(back_metric(kind), earlier.isoformat(), day=day.toordinal())
