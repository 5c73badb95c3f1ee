"""Only what was said, in order, and as plain text."""

import heapq
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import translation
from django.utils.translation import gettext, gettext_noop

from memory.engine.privacy import Masker
from memory.models.executions import Execution
from memory.models.received import ReceivedMessage
from memory.models.threads import Thread
from memory.services.export.selection import Selection, id_batches
from memory.services.reports.spoken import as_shown

SPEAKERS = {
    "user": gettext_noop("Customer"),
    "assistant": gettext_noop("Agent"),
    "attendant": gettext_noop("Attendant"),
}
_COLUMNS = ("thread", "turn", "at", "input", "output", "message_list", "taken_by_turn")


class Line(NamedTuple):
    at: datetime
    role: str
    text: str
    # The turn whose last line it is.
    ends_turn: int | None = None


def with_words(turns: QuerySet[Execution]) -> QuerySet[Execution]:
    """With what `lines_of` needs, and no more."""
    received = ReceivedMessage.objects.filter(execution=OuterRef("pk")).exclude(number=None).order_by("at")
    return turns.only(*_COLUMNS).annotate(written_at=Subquery(received.values("at")[:1]))


def lines_of(turn: Execution) -> list[Line]:
    """A customer's words bear the time at which they came, so that a wait shows."""
    written_at = vars(turn)["written_at"] or turn.at
    lines = [
        Line(written_at if said.role == "user" else turn.at, said.role, as_shown(said.text, said.role))
        for said in turn.messages
    ]
    return [*lines[:-1], lines[-1]._replace(ends_turn=turn.turn)] if lines else []


def waiting_lines(thread: Thread) -> list[Line]:
    """The messages that no turn has taken yet."""
    waiting = thread.received.filter(execution=None).order_by("at", "pk")
    return [Line(message.at, "user", as_shown(message.words)) for message in waiting]


def transcript_parts(selection: Selection, masker: Masker | None, *, language: str | None) -> Iterator[bytes]:
    zone, previous = selection.project.zone, None
    with translation.override(language):
        speakers, day = {role: gettext(name) for role, name in SPEAKERS.items()}, gettext("%Y-%m-%d")
    # Both come in the order of their threads, so a thread's waiting messages follow its turns.
    parts = heapq.merge(_of_turns(selection), _of_waiting(selection), key=lambda part: part[0].pk)
    while True:
        # The request's language is gone by the time that the stream is read.
        with translation.override(language):
            thread, said = next(parts, (None, []))
        if thread is None:
            return
        lines = [f"# {thread.person_name} {thread.label} ({zone.key})"] if thread.pk != previous else []
        lines += [f"[{line.at.astimezone(zone):{day} %H:%M}] {speakers[line.role]}: {line.text}" for line in said]
        # Further lines are indented, so that nobody's words can pass for another speaker's.
        text = "".join("\n    ".join(line.strip().splitlines()) + "\n" for line in lines)
        text = ("\n" if previous and thread.pk != previous else "") + text
        yield (masker.text(text) if masker else text).encode()
        previous = thread.pk


def _of_turns(selection: Selection) -> Iterator[tuple[Thread, list[Line]]]:
    for ids in id_batches(selection.executions.order_by("thread_id", "turn"), 100):
        turns = with_words(Execution.objects.filter(pk__in=ids)).prefetch_related("thread")
        yield from ((turn.thread, lines_of(turn)) for turn in turns.order_by("thread_id", "turn"))


def _of_waiting(selection: Selection) -> Iterator[tuple[Thread, list[Line]]]:
    for ids in id_batches(Thread.objects.filter(pk__in=selection.waiting.values("thread")).order_by("pk"), 100):
        yield from ((thread, waiting_lines(thread)) for thread in Thread.objects.filter(pk__in=ids).order_by("pk"))
