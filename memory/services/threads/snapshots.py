"""Reads a thread as of a revision. Load and replay share this code, and its work does not grow with the thread."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from operator import attrgetter, itemgetter
from typing import Any, cast

import msgspec

from memory.engine import snapshot as engine
from memory.engine.facts import text_facts
from memory.engine.settings import Settings
from memory.engine.snapshot import EXTRA_TURNS, ActiveSummary, CallMemo, Outside, PastCall, PastTurn, Snapshot, TurnMemo
from memory.models.corrections import Correction
from memory.models.storage import sql
from memory.models.storage.packing import unpack
from memory.models.threads import Thread
from memory.models.tool_events import FactEntry

OLDER_TURNS_WITH_FACTS = 20
RECENT_CALLS = 90
SIDE_EFFECTS = 60
IDS_LOOKED_UP = 8
CORRECTIONS = 200

_turn_memo = msgspec.json.Decoder(TurnMemo).decode
_call_memo = msgspec.json.Decoder(CallMemo).decode
_text = msgspec.json.Decoder(str).decode
# SQLite's driver parses a time slowly, and then leaves out its zone.
CALL_COLUMNS = (
    "turn, position, CAST(at AS text), name, kind, status, input_hash, memo, "
    "CAST(tool_timestamp AS text), CAST(open_until AS text)"
)
TURN_COLUMNS = "turn, CAST(at AS text), memo, tools_captured, substr(error, 1, 300), output<>'', withheld_output<>''"
# A first page of older turns mostly fills the budget. The rest go back one turn for this many of its characters.
_FIRST_PAGE = 60
_CHARS_PER_OLDER_TURN = 20
_VISIBLE_CALLS = "FROM memory_toolevent WHERE thread_id=%s AND turn>=%s AND turn<%s AND revision<=%s"
NEWEST_CALLS = "ORDER BY turn DESC, position DESC LIMIT %s"


@dataclass(frozen=True, slots=True)
class Span:
    """The part of a thread that a turn can see: from `first_turn` up to itself, as it was at `revision`."""

    thread: Thread
    revision: int
    first_turn: int
    turn: int
    corrections: tuple[Correction, ...] = ()
    reset_after_turn: int = 0

    @property
    def params(self) -> list[int]:
        return [self.thread.pk, self.first_turn, self.turn, self.revision]


@dataclass(frozen=True, slots=True)
class Moment:
    """What a load knew that has no revision. It is stored with the load."""

    now: datetime
    input: str
    unsaved_turns: tuple[PastTurn, ...]
    outside: Outside


@dataclass(frozen=True, slots=True)
class OlderTurns:
    """The turns before `before`, newest first. Nothing is read until a context has room for them."""

    span: Span
    before: int
    most: int

    def __iter__(self) -> Iterator[PastTurn]:
        span, before = self.span, self.before
        query = (
            f"SELECT {TURN_COLUMNS} FROM memory_execution WHERE thread_id=%s AND turn>=%s AND turn<%s "
            "AND saved_revision<=%s AND saved_at IS NOT NULL ORDER BY turn DESC LIMIT %s"
        )
        for count in (min(_FIRST_PAGE, self.most), max(self.most - _FIRST_PAGE, 0)):
            page = sql.rows(query, [span.thread.pk, span.first_turn, before, span.revision, count])
            yield from (past_turn(*row) for row in page)
            if len(page) < _FIRST_PAGE:
                return
            before = page[-1][0]


def span_now(thread: Thread, turn: int) -> Span:
    return span_as_of(thread, turn, revision=thread.revision, conversation_start=thread.conversation_start)


def span_as_of(thread: Thread, turn: int, *, revision: int, conversation_start: int) -> Span:
    if not thread.has_corrections:
        return Span(thread, revision, conversation_start, turn)
    made = thread.corrections.filter(revision__lte=revision).exclude(undone_revision__lte=revision)
    in_force = list(made.order_by("-pk")[:CORRECTIONS])[::-1]
    reset = next((row for row in reversed(in_force) if row.action == Correction.Action.RESET), None)
    if reset is None:
        return Span(thread, revision, conversation_start, turn, tuple(in_force))
    # A reset drops earlier pins. What was forgotten stays forgotten, since a profile may still hold it.
    staying = tuple(row for row in in_force if row.pk > reset.pk or row.action == Correction.Action.FORGET)
    return Span(thread, revision, max(conversation_start, reset.after_turn + 1), turn, staying, reset.after_turn)


def read_snapshot(span: Span, moment: Moment, settings: Settings) -> Snapshot:
    count = settings.last_turns + EXTRA_TURNS
    turns = read_turns(span, count)
    has_older = len(turns) >= count and turns[-count].turn > span.first_turn
    older = OlderTurns(span, turns[-count].turn, settings.budget // _CHARS_PER_OLDER_TURN) if has_older else ()
    calls = read_calls(span, with_evidence=settings.last_tools)
    if moment.unsaved_turns:
        turns = tuple(sorted([*turns, *moment.unsaved_turns], key=attrgetter("turn")))
    named = list(dict.fromkeys(FactEntry.indexed(fact.value) for fact in text_facts(moment.input, "user")))
    if named and calls:
        holders = _read_holders(span, named[:IDS_LOOKED_UP])
        calls = tuple(sorted({call.place: call for call in (*holders, *calls)}.values(), key=attrgetter("place")))
    return Snapshot(
        now=moment.now,
        turn=span.turn,
        input=moment.input,
        turns=turns,
        calls=calls,
        summary=read_summary(span),
        corrections=corrections_in(span),
        outside=moment.outside,
        older_turns=older,
    )


def read_turns(span: Span, count: int) -> tuple[PastTurn, ...]:
    """The newest `count` turns, and the older ones whose words hold ids."""
    newest = (
        "SELECT id FROM memory_execution WHERE thread_id=%s AND turn>=%s AND turn<%s AND saved_revision<=%s "
        "AND {} ORDER BY turn DESC LIMIT %s"
    )
    found = sql.rows(
        f"SELECT {TURN_COLUMNS} FROM memory_execution WHERE id IN "
        f"(SELECT id FROM ({newest.format('saved_at IS NOT NULL')}) recent "
        f"UNION ALL SELECT id FROM ({newest.format('has_facts')}) with_facts) ORDER BY turn",
        [*span.params, count, *span.params, OLDER_TURNS_WITH_FACTS],
    )
    return tuple([past_turn(*row) for row in found])


def read_messages(thread: Thread, turns: Sequence[int]) -> dict[int, tuple[engine.Message, ...]]:
    query = f"SELECT turn, memo FROM memory_execution WHERE thread_id=%s AND turn IN ({sql.marks(turns)})"
    return {turn: _turn_memo(unpack(memo)).messages for turn, memo in sql.rows(query, [thread.pk, *turns])}


def read_numbered(thread: Thread, turns: Sequence[int]) -> tuple[list[PastTurn], list[PastCall]]:
    """These turns, and their side effects."""
    these, params = f"WHERE thread_id=%s AND turn IN ({sql.marks(turns)})", [thread.pk, *turns]
    said = sql.rows(f"SELECT {TURN_COLUMNS} FROM memory_execution {these}", params)
    done = f"SELECT {CALL_COLUMNS}, NULL FROM memory_toolevent {these} AND kind='side_effect' {NEWEST_CALLS}"
    return [past_turn(*row) for row in said], [past_call(*row) for row in reversed(sql.rows(done, [*params, 30]))]


def read_calls(span: Span, *, with_evidence: int) -> tuple[PastCall, ...]:
    """The recent calls, and the older side effects."""
    newest = f"SELECT id {_VISIBLE_CALLS} {NEWEST_CALLS}"
    actions = f"SELECT id {_VISIBLE_CALLS} AND kind='side_effect' {NEWEST_CALLS}"
    found = sql.rows(
        f"SELECT {CALL_COLUMNS}, CASE WHEN id IN ({newest}) THEN evidence END FROM memory_toolevent "
        f"WHERE id IN (SELECT id FROM ({newest}) recent UNION ALL SELECT id FROM ({actions}) actions)",
        [*span.params, with_evidence, *span.params, max(RECENT_CALLS, with_evidence), *span.params, SIDE_EFFECTS],
    )
    found.sort(key=itemgetter(0, 1))  # The database would copy every blob to sort them.
    return tuple([_as_judged_at(span.revision, past_call(*row)) for row in found])


def _as_judged_at(revision: int, call: PastCall) -> PastCall:
    for changed_at, kind, status in call.memo.corrected:
        if changed_at > revision:
            return replace(call, kind=kind, status=status)
    return call


def _read_holders(span: Span, values: Sequence[str]) -> list[PastCall]:
    """The latest call that holds each value."""
    holder = (
        f"SELECT {CALL_COLUMNS}, NULL {_VISIBLE_CALLS} AND (turn, position) = (SELECT turn, position "
        "FROM memory_factentry WHERE project_id=%s AND value=%s AND thread_id=%s AND turn<%s AND position IS NOT NULL "
        f"AND (SELECT saved_revision FROM memory_execution WHERE id=memory_factentry.execution_id)<=%s {NEWEST_CALLS})"
    )
    thread, params = span.thread, list[object]()
    for value in values:
        params += [*span.params, thread.project_id, value, thread.pk, span.turn, span.revision, 1]
    return [past_call(*row) for row in sql.rows(" UNION ALL ".join([holder] * len(values)), params)]


def read_summary(span: Span) -> ActiveSummary | None:
    found = sql.rows(
        "SELECT text, source, covers_turn FROM memory_summary WHERE thread_id=%s AND revision<=%s AND "
        "conversation_id IS NULL AND (withdrawn_revision IS NULL OR withdrawn_revision>%s) "
        "ORDER BY revision DESC LIMIT 1",
        [span.thread.pk, span.revision, span.revision],
    )
    return next((ActiveSummary(*row) for row in found if row[2] >= span.first_turn), None)


def past_call(*row: Any) -> PastCall:
    """From `CALL_COLUMNS`, and then the evidence or nothing."""
    turn, position, at, name, kind, status, digest, memo, stamped, open_until, evidence = row
    result = None if evidence is None else _text(unpack(evidence))
    times = [text and sql.aware(text) for text in (stamped, open_until)]
    return PastCall(turn, position, sql.aware(at), name, kind, status, digest, _call_memo(unpack(memo)), result, *times)


def past_turn(
    turn: int, at: str, packed: bytes, captured: bool, error: str, answered: bool, withheld: bool
) -> PastTurn:
    memo = _turn_memo(unpack(packed))
    unanswered = (bool(error) and not answered) or all(message.role == "user" for message in memo.messages)
    state: engine.TurnState = "saved" if not unanswered else "withheld" if withheld else "failed"
    return PastTurn(turn, sql.aware(at), state, memo, bool(captured), error)


def corrections_in(span: Span) -> tuple[engine.Correction, ...]:
    return tuple(
        engine.Correction(
            cast(Any, row.action), cast(Any, row.target), row.key, row.value, row.replacement, row.turn, row.role
        )
        for row in span.corrections
        if row.target in (row.Target.FACT, row.Target.MESSAGE)
    )
