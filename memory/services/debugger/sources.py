"""Where in a thread a value was seen: in the whole of each message and tool payload, not only in what a load reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from django.db.models import Q

from memory.engine.debugger.explain import Needle
from memory.engine.snapshot import Snapshot
from memory.engine.tools.output import parse_output
from memory.engine.values import compact
from memory.models.executions import Execution
from memory.models.tool_events import FactEntry, ToolEvent
from memory.services.threads.snapshots import Span

SCANNED_TURNS = 5_000
_SCANNED_CHARS = 30_000_000
_INDEXED_TURNS = 50
_PLACES_PER_PAYLOAD = 3
_MAX_FOUND = 200
# The likeliest answer to "where did this come from?" is first.
_ORIGINS = (
    "operator",
    "output",
    "document",
    "user",
    "attendant",
    "profile",
    "mem0",
    "knowledge",
    "input",
    "assistant",
    "summary",
)


@dataclass(frozen=True, slots=True)
class Source:
    origin: str
    excerpt: str
    turn: int | None = None
    tool: str | None = None
    path: str | None = None
    position: int | None = None
    # Saved after the load, so the load could not have sent it.
    is_later: bool = False


def find_sources(needle: Needle, span: Span, snapshot: Snapshot) -> list[Source]:
    """Ids are found however old they are. Other text is looked for in the last `SCANNED_TURNS` turns."""
    indexed = FactEntry.objects.filter(
        project=span.thread.project_id, value=FactEntry.indexed(needle.text), thread=span.thread, turn__lte=span.turn
    )
    holders = Q(turn__in=list(indexed.order_by("-turn").values_list("turn", flat=True)[:_INDEXED_TURNS]))
    recent = Q(turn__gt=span.turn - SCANNED_TURNS, turn__lte=span.turn)
    found = [
        *islice(_in_calls(needle, span, holders), _MAX_FOUND),
        *islice(_in_calls(needle, span, recent & ~holders), _MAX_FOUND),
        *islice(_in_messages(needle, span, snapshot, recent | holders), _MAX_FOUND),
        *_in_the_rest(needle, snapshot),
    ]
    return sorted(found, key=lambda source: (_ORIGINS.index(source.origin), -(source.turn or 0)))


def _in_calls(needle: Needle, span: Span, turns: Q) -> Iterator[Source]:
    events = ToolEvent.objects.filter(turns, thread=span.thread).order_by("-turn", "-position")
    room = _SCANNED_CHARS
    columns = ("turn", "position", "revision", "name", "input", "output", "error")
    for turn, position, revision, name, given, output, error in events.values_list(*columns).iterator(chunk_size=20):
        encoded = compact([name, given, output, error])
        if needle.may_be_in(encoded):
            parsed = parse_output(output)
            is_document = isinstance(parsed, dict) and "documents" in parsed
            returned = list(islice(needle.places(parsed), _PLACES_PER_PAYLOAD))
            returned = returned or list(islice(needle.places(error or name), 1))
            places = [("document" if is_document else "output", *place) for place in returned]
            places += [("input", *place) for place in islice(needle.places(given), _PLACES_PER_PAYLOAD)]
            for origin, path, text in places:
                is_later = turn == span.turn or revision > span.revision
                yield Source(origin, needle.excerpt(text), turn, name, path or None, position, is_later)
        room -= len(encoded)
        if room < 0:
            return


def _in_messages(needle: Needle, span: Span, snapshot: Snapshot, turns: Q) -> Iterator[Source]:
    executions = Execution.objects.filter(turns, thread=span.thread).order_by("-turn")
    unsaved = {turn.turn for turn in snapshot.turns if turn.state in ("unsaved", "refused")}
    room = _SCANNED_CHARS
    for execution in executions.only(
        "turn", "saved_revision", "input", "output", "message_list", "taken_by_turn"
    ).iterator(200):
        was_saved = execution.saved_revision is not None and execution.saved_revision <= span.revision
        for message in execution.messages:
            room -= len(message.text)
            if needle.is_in(message.text):
                was_known = was_saved or (execution.turn in unsaved and message.role == "user")
                is_later = execution.turn == span.turn or not was_known
                yield Source(message.role, needle.excerpt(message.text), execution.turn, is_later=is_later)
        if room < 0:
            return


def _in_the_rest(needle: Needle, snapshot: Snapshot) -> Iterator[Source]:
    for path, text in islice(needle.places(snapshot.outside.profile), _PLACES_PER_PAYLOAD):
        yield Source("profile", needle.excerpt(text), path=path)
    yield from (
        Source("mem0", needle.excerpt(one.text)) for one in snapshot.outside.remembered if needle.is_in(one.text)
    )
    for note in snapshot.outside.knowledge:
        if needle.is_in(text := f"{note.title} {note.text}"):
            yield Source("knowledge", needle.excerpt(text), path=note.collection)
    if snapshot.summary and needle.is_in(snapshot.summary.text):
        yield Source("summary", needle.excerpt(snapshot.summary.text), snapshot.summary.covers_turn)
    for correction in snapshot.corrections:
        text = correction.replacement if correction.action == "correct" else correction.value
        if correction.action != "forget" and needle.is_in(text):
            yield Source("operator", needle.excerpt(text), correction.turn or None, path=correction.key or None)
