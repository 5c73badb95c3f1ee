"""Joins two reports of one turn's calls, so that each call is kept once and none is lost."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import count

from memory.engine.records import ToolCall
from memory.engine.tools.hashing import fingerprint
from memory.engine.tools.output import is_blank, parse_output

_STRIPPED_KEYS = ("id", "type")


@dataclass(frozen=True, slots=True)
class _Report:
    """A call, with the fingerprints that it is matched by."""

    call: ToolCall
    name: str
    input: str
    stripped_input: str
    result: str


# Ways to recognise a call, surest first. Each is tried on all calls before the next; None means it does not apply.
_MATCHES: tuple[Callable[[_Report], Hashable], ...] = (
    lambda report: (report.call.call_id, report.input, report.result) if report.call.call_id else None,
    lambda report: (report.call.call_id, report.stripped_input) if report.call.call_id else None,
    lambda report: report.call.call_id or None,
    lambda report: (report.input, report.result),
    lambda report: report.input,
    lambda report: (report.stripped_input, report.result),
    lambda report: report.stripped_input,
    lambda report: report.result or None,
)


def merge_calls(stored: Sequence[ToolCall], incoming: Sequence[ToolCall], *, same_save: bool = False) -> list[ToolCall]:
    """The stored calls at their indexes, improved where the incoming report knows more, then the new calls."""
    if not stored or not incoming:
        return [*stored, *incoming]
    twins = _twins(stored, incoming, same_save)
    merged, places = list(stored), dict[int | None, int]()
    for position, call in enumerate(incoming):
        places[position] = place = twins.get(position, len(merged))
        moved = replace(call, parent=places.get(call.parent))
        merged[place : place + 1] = [_improved(stored[place], moved) if position in twins else moved]
    return merged


def running_order(stored: Sequence[ToolCall], incoming: Sequence[ToolCall]) -> list[int]:
    """The indexes of `merge_calls`' result, in the order that the calls ran.

    Agent 3 hands over only its last round, so a later report may bring calls that came before the stored ones.
    """
    twins = _twins(stored, incoming, same_save=False)
    ahead_of: defaultdict[int, list[int]] = defaultdict(list)
    waiting: list[int] = []
    added = count(len(stored))
    for position in range(len(incoming)):
        if position in twins:
            ahead_of[twins[position]], waiting = waiting, []
        else:
            waiting.append(next(added))
    return [index for twin in range(len(stored)) for index in (*ahead_of[twin], twin)] + waiting


def _twins(stored: Sequence[ToolCall], incoming: Sequence[ToolCall], same_save: bool) -> dict[int, int]:
    """For each incoming call that is already stored, its index there."""
    twins: dict[int, int] = {}
    unmatched = dict(enumerate(map(_report, stored)))
    new = dict(enumerate(map(_report, incoming)))
    for match in _MATCHES:
        candidates: defaultdict[Hashable, list[int]] = defaultdict(list)
        for index, report in unmatched.items():
            if (key := match(report)) is not None:
                candidates[report.name, key].append(index)
        for position, report in list(new.items()):
            indexes = candidates[report.name, match(report)]
            twin = next((at for at in indexes if _may_be_one(unmatched[at], report, same_save)), None)
            if twin is not None:
                indexes.remove(twin)
                twins[position] = twin
                del unmatched[twin], new[position]
    return twins


def _report(call: ToolCall) -> _Report:
    kept = call.input
    if isinstance(kept, dict):
        kept = {key: value for key, value in kept.items() if key not in _STRIPPED_KEYS}
    result = "" if is_blank(call.output) else fingerprint(parse_output(call.output))
    # Run data names the node "Get order"; the Agent calls it "Get_order".
    name = re.sub(r"[\W_]+", "_", call.name).strip("_")
    return _Report(call, name, fingerprint(call.input), fingerprint(kept), result)


def _may_be_one(first: _Report, second: _Report, same_save: bool) -> bool:
    one, other = first.call, second.call
    if one.call_id and other.call_id:
        return one.call_id == other.call_id
    if one.from_run_data != other.from_run_data:
        return True
    is_hearsay = "unknown" in (one.status, other.status)
    if first.input != second.input:
        is_partial = one.input_stripped or other.input_stripped or is_hearsay or None in (one.input, other.input)
        return is_partial and (first.stripped_input == second.stripped_input or None in (one.input, other.input))
    # The same reporter giving a different result later has run the tool again.
    results_differ = first.result and second.result and first.result != second.result
    same_reporter = not (same_save or is_hearsay or one.call_id or other.call_id)
    return not (results_differ and same_reporter and "pending" not in (one.status, other.status))


def _improved(stored: ToolCall, incoming: ToolCall) -> ToolCall:
    best, rest = (incoming, stored) if _authority(incoming) > _authority(stored) else (stored, incoming)
    has_better_input = best.input is None or (best.input_stripped and not rest.input_stripped)
    fuller = rest if has_better_input and rest.input is not None and rest.status != "unknown" else best
    adds_verdict = not best.from_run_data and rest.status in ("success", "error", None)
    return replace(
        best,
        name=stored.name,
        input=fuller.input,
        input_stripped=fuller.input_stripped,
        output=rest.output if is_blank(best.output) and not is_blank(rest.output) else best.output,
        call_id=stored.call_id or incoming.call_id,
        kind=best.kind or rest.kind,
        status=best.status or (rest.status if adds_verdict else None),
        status_basis=best.status_basis if best.status else "caller",
        node_type=best.node_type or rest.node_type,
        operation=best.operation or rest.operation,
        description=best.description or rest.description,
        parent=incoming.parent if stored.parent is None else stored.parent,
        error=best.error or (rest.error if adds_verdict else ""),
        started_at=best.started_at or rest.started_at,
        duration_ms=rest.duration_ms if best.duration_ms is None else best.duration_ms,
    )


def _authority(call: ToolCall) -> tuple[bool, ...]:
    is_corrected = call.status_basis == "operator"
    return (
        is_corrected,
        call.from_run_data,
        call.status != "unknown",
        not is_blank(call.output),
        call.status != "pending",
    )
