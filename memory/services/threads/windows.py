"""A thread's window: the turns and calls that a load reads. A process keeps it, and next time reads only what is new.

Nothing is sent between processes. A kept window is used only if the database shows, under the thread's lock, that it
still holds: the thread's `rewrite_mark` is the same, and the execution that it was read for was committed.

An agent cannot start before its load, so a save decodes its own turn for the next one. That load still reads the
turn's rows, and takes the decoded turn only if they are the same.
"""

import logging
from collections.abc import Sequence
from itertools import takewhile
from operator import attrgetter
from sys import getsizeof
from typing import Any, NamedTuple, TypeAlias, TypeVar
from uuid import UUID

import msgspec

from memory.engine.remembering import for_each, per_call, work_out
from memory.engine.snapshot import PastCall, PastTurn
from memory.engine.values import compact
from memory.models.executions import Execution
from memory.models.kept import Kept
from memory.models.storage import sql
from memory.models.threads import Thread
from memory.services.threads.snapshots import (
    OLDER_TURNS_WITH_FACTS,
    RECENT_CALLS,
    SIDE_EFFECTS,
    Span,
    past_call,
    past_turn,
    read_calls,
    read_turns,
)

T = TypeVar("T")
_Rows: TypeAlias = list[tuple[Any, ...]]
_KEPT_BYTES = 32_000_000
# Past this, reading the whole window costs no more.
_MOST_NEW_ROWS = 50
_TURNS_BETWEEN_ESTIMATES = 8
# What `past_turn` and `past_call` take: a row for each call, or one for a turn that has none.
_SINCE = (
    "SELECT public_id, saved_revision<=%s, "
    "e.turn, CAST(e.at AS text), e.memo, tools_captured, substr(e.error, 1, 300), e.output<>'', "
    "position, CAST(c.at AS text), name, kind, status, input_hash, c.memo, evidence "
    "FROM memory_execution e LEFT JOIN memory_toolevent c "
    "ON c.turn=e.turn AND c.thread_id=%s AND c.turn>=%s AND c.turn<%s AND c.revision<=%s "
    "WHERE e.thread_id=%s AND e.turn>=%s AND e.turn<%s ORDER BY e.turn LIMIT %s"
)
# What Python takes for each, with all that the engine works out from it. An input is counted as if deeply nested.
_BYTES_A_CALL, _BYTES_A_FACT, _BYTES_A_TURN, _BYTES_AN_INPUT_CHAR = 2_500, 550, 600, 14
logger = logging.getLogger("tembory.api")


class Reach(NamedTuple):
    turns: int
    calls_with_evidence: int


class Window(msgspec.Struct, frozen=True):
    """What `read_turns` and `read_calls` give for one execution."""

    execution_id: UUID
    turn: int
    first_turn: int
    rewrite_mark: int | None
    reach: Reach
    turns: tuple[PastTurn, ...] = ()
    calls: tuple[PastCall, ...] = ()
    # At least the bytes that it takes.
    size: int = 0
    # The rows that this execution's save left, and the window with them added.
    ahead: "tuple[_Rows, Window] | None" = None

    def holding(self, turns: tuple[PastTurn, ...], calls: tuple[PastCall, ...], reach: Reach, size: int) -> "Window":
        """With as many of these as `reach` takes."""
        turns, calls = _trimmed_turns(turns, reach.turns), _trimmed_calls(calls, reach.calls_with_evidence)
        return msgspec.structs.replace(self, reach=reach, turns=turns, calls=calls, size=size, ahead=None)


_kept = Kept[Window](_KEPT_BYTES)


def read_window(execution: Execution, span: Span, reach: Reach) -> Window:
    """`span` is the execution's as of now, and its thread is locked."""
    thread = span.thread
    empty = Window(execution.public_id, span.turn, span.first_turn, thread.rewrite_mark, reach)
    if span.first_turn >= span.turn:
        return empty
    # A late save has a view of its own, and changes rows before the thread's mark says so.
    if span.turn != thread.last_turn:
        return _read_whole(empty, span, reach)
    kept = _kept.get(thread.pk)
    # Agents that share a thread may ask for more or less of it. The window that is kept serves them all.
    widest = Reach(*map(max, reach, kept.reach)) if kept else reach
    window = (kept and kept.reach == widest and _brought_up(kept, empty, span)) or _read_whole(empty, span, widest)
    if window is not kept:
        _kept.put(thread.pk, window, window.size)
    return window if reach == widest else window.holding(window.turns, window.calls, reach, window.size)


def read_ahead(execution: Execution) -> None:
    """For an execution whose save is committed. The next load checks what this reads, so it needs no lock."""
    thread = execution.thread
    kept = _kept.get(thread.pk)
    if kept and kept.execution_id == execution.public_id and execution.turn == thread.last_turn:
        try:
            _keep_ahead(kept, thread)
        except Exception:
            # The turn is stored, and its save must say so.
            logger.warning("A saved turn could not be read ahead for the next load.", exc_info=True)


def _keep_ahead(kept: Window, thread: Thread) -> None:
    if rows := _rows_since(kept, thread, kept.turn + 1):
        window = _with_rows(kept, rows, kept.turn + 1)
        for call in takewhile(lambda call: call.turn == kept.turn, reversed(window.calls)):
            work_out(call)
        size = max(kept.size, window.size) + sum([getsizeof(cell) for row in rows for cell in row])
        _kept.put(thread.pk, msgspec.structs.replace(kept, ahead=(rows, window)), size)


def _read_whole(empty: Window, span: Span, reach: Reach) -> Window:
    turns = read_turns(span, reach.turns) if reach.turns else ()
    calls = read_calls(span, with_evidence=reach.calls_with_evidence)
    return empty.holding(turns, calls, reach, _estimated_bytes(turns, calls))


def _brought_up(kept: Window, empty: Window, span: Span) -> Window | None:
    """None when the kept window is of no use."""
    if (kept.first_turn, kept.rewrite_mark) != (empty.first_turn, empty.rewrite_mark):
        return None
    if (kept.execution_id, kept.turn) == (empty.execution_id, empty.turn):
        return kept
    rows = _rows_since(kept, span.thread, span.turn) if 0 < span.turn - kept.turn <= _MOST_NEW_ROWS else []
    if not rows:
        return None
    window = kept.ahead[1] if kept.ahead and kept.ahead[0] == rows else _with_rows(kept, rows, span.turn)
    return msgspec.structs.replace(window, execution_id=empty.execution_id, turn=empty.turn)


def _rows_since(kept: Window, thread: Thread, turn: int) -> _Rows:
    """From the kept window's own turn up to `turn`. Empty if they are too many, or if its execution is not there."""
    since = [thread.pk, kept.turn, turn]
    found = sql.rows(_SINCE, [thread.revision, *since, thread.revision, *since, _MOST_NEW_ROWS + 1])
    return found if 0 < len(found) <= _MOST_NEW_ROWS and UUID(str(found[0][0])) == kept.execution_id else []


def _with_rows(kept: Window, rows: _Rows, up_to_turn: int) -> Window:
    turns, calls = {}, []
    for _, is_saved, turn, at, memo, captured, error, answered, position, *of_call in rows:
        if is_saved and turn not in turns:
            turns[turn] = past_turn(turn, at, memo, captured, error, answered)
        if position is not None:
            calls.append(past_call(turn, position, *of_call))
    calls.sort(key=attrgetter("place"))
    # Taking off what has left the window means looking at all of it, so that is done only now and then.
    is_due = up_to_turn // _TURNS_BETWEEN_ESTIMATES > kept.turn // _TURNS_BETWEEN_ESTIMATES
    size = _estimated_bytes(kept.turns, kept.calls) if is_due else kept.size
    size += _estimated_bytes(list(turns.values()), calls)
    return kept.holding((*kept.turns, *turns.values()), (*kept.calls, *calls), kept.reach, size)


def _newest_and(items: tuple[T, ...], count: int, also: list[int]) -> tuple[T, ...]:
    """The last `count` items, after the older ones at the positions in `also`."""
    cut = max(len(items) - count, 0)
    return (*[items[at] for at in also if at < cut], *items[cut:])


def _trimmed_turns(turns: tuple[PastTurn, ...], count: int) -> tuple[PastTurn, ...]:
    with_facts = [at for at, turn in enumerate(turns) if turn.memo.facts]
    return _newest_and(turns, count, with_facts[-OLDER_TURNS_WITH_FACTS:]) if count else ()


def _trimmed_calls(calls: tuple[PastCall, ...], with_evidence: int) -> tuple[PastCall, ...]:
    actions = [at for at, call in enumerate(calls) if call.kind == "side_effect"]
    calls = _newest_and(calls, max(RECENT_CALLS, with_evidence), actions[-SIDE_EFFECTS:])
    # The calls that have evidence are the newest, so the first without it ends the search.
    start = end = max(len(calls) - with_evidence, 0)
    while start and calls[start - 1].evidence is not None:
        start -= 1
    return (*calls[:start], *[call.with_evidence(None) for call in calls[start:end]], *calls[end:])


def _estimated_bytes(turns: Sequence[PastTurn], calls: Sequence[PastCall]) -> int:
    memos = [turn.memo for turn in turns]
    words = sum([getsizeof(message.text) for memo in memos for message in memo.messages])
    of_turns = (len(memos) + 1) * _BYTES_A_TURN + sum([len(memo.facts) for memo in memos]) * _BYTES_A_FACT
    # The engine keeps a copy of the evidence in lower case, and its words.
    evidence = 3 * sum([getsizeof(call.evidence) for call in calls if call.evidence])
    return words + of_turns + evidence + sum(for_each(_bytes_without_evidence, calls))


@per_call
def _bytes_without_evidence(call: PastCall) -> int:
    return _BYTES_A_CALL + len(call.memo.facts) * _BYTES_A_FACT + len(compact(call.memo.input)) * _BYTES_AN_INPUT_CHAR
