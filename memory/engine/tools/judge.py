"""Everything that is worked out from one call."""

from collections.abc import Mapping
from datetime import datetime

from memory.engine.facts import call_facts
from memory.engine.records import JudgedCall, ToolCall
from memory.engine.snapshot import Kind
from memory.engine.tools.hashing import fingerprint
from memory.engine.tools.kind import judge_kind
from memory.engine.tools.output import Result, read_result
from memory.engine.tools.status import judge_status
from memory.engine.values import read_time

_TIME_KEYS = ("timestamp", "toolTimestamp", "generatedAt", "generated_at", "fetchedAt", "fetched_at", "asOf", "as_of")


def judge_call(call: ToolCall, kinds: Mapping[str, Kind]) -> JudgedCall:
    """`kinds` holds the operator's corrections by tool name, which outrank what the caller stated."""
    result = read_result(call.output)
    kind = kinds.get(call.name) or call.kind or judge_kind(call.name, call.input, result)
    status, error = judge_status(call, kind, result)
    warnings = []
    if result.cleaned:
        warnings.append(f"The result of {call.name} had characters that cannot be stored. They became U+FFFD.")
    if call.output == "" and status == "unknown" and kind == "side_effect":
        warnings.append(f"{call.name} returned nothing, which is how Agent 2 reports a failed HTTP tool.")
    return JudgedCall(
        call=call,
        parsed=result.value,
        kind=kind,
        status=status,
        input_hash=fingerprint(call.input),
        facts=call_facts(call.name, call.input, result.value),
        error=error,
        tool_timestamp=_tool_timestamp(result),
        warnings=tuple(warnings),
    )


def _tool_timestamp(result: Result) -> datetime | None:
    layers = [layer for layer in (*result.envelopes, result.value) if isinstance(layer, dict)]
    return next(filter(None, (read_time(layer[key]) for layer in layers for key in _TIME_KEYS if key in layer)), None)
