"""Everything that is worked out from a call."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from memory.engine.facts import call_facts
from memory.engine.languages import says
from memory.engine.records import Basis, JudgedCall, ToolCall
from memory.engine.snapshot import Kind
from memory.engine.tools.hashing import fingerprint
from memory.engine.tools.kind import judge_kind
from memory.engine.tools.names import name_words
from memory.engine.tools.output import Result, read_result
from memory.engine.tools.status import judge_status
from memory.engine.values import read_time

_TIME_KEYS = ("timestamp", "toolTimestamp", "generatedAt", "generated_at", "fetchedAt", "fetched_at", "asOf", "as_of")


def judge_calls(calls: Sequence[ToolCall], kinds: Mapping[str, Kind]) -> list[JudgedCall]:
    """A turn's calls, as a flat list. Each parent is judged after the calls that it made, and by them."""
    judged: dict[int, JudgedCall] = {}
    nested: dict[int | None, list[JudgedCall]] = {}
    for position, call in reversed(list(enumerate(calls))):
        judged[position] = judge_call(call, kinds, nested.get(position, ()))
        nested.setdefault(call.parent, []).insert(0, judged[position])
    return [judged[position] for position in range(len(calls))]


def judge_call(call: ToolCall, kinds: Mapping[str, Kind], nested: Sequence[JudgedCall] = ()) -> JudgedCall:
    """`kinds` holds the operator's corrections by tool name, which outrank what the caller stated."""
    result = read_result(call.output)
    # A later attempt with the same tool stands for the earlier ones.
    actions = list({inner.call.name: inner for inner in nested if inner.kind == "side_effect"}.values())
    known: tuple[tuple[Kind | None, Basis], ...] = (
        (kinds.get(call.name), "operator"),
        (call.kind, "caller"),
        ("side_effect" if actions else "read" if nested and "agent" in call.node_type.lower() else None, "node"),
    )
    kind, kind_basis = next(((kind, basis) for kind, basis in known if kind), None) or judge_kind(call, result)
    status, status_basis, error = judge_status(call, kind, result)
    if actions and status_basis not in ("operator", "caller"):
        # What a sub-agent says that it did counts for less than what its own calls did.
        worst = min(actions, key=lambda inner: ("error", "unknown", "pending", "success").index(inner.status))
        status, status_basis, error = worst.status, "node", worst.error
    if kind == "read" and _is_a_thought(call, result):
        status_basis = "model"
    facts = () if status_basis == "model" else call_facts(call.name, call.input, result.value)
    warnings = []
    if result.cleaned:
        warnings.append(f"The result of {call.name} had characters that cannot be stored. They became U+FFFD.")
    if call.output == "" and status == "unknown" and kind == "side_effect":
        warnings.append(f"{call.name} returned nothing, which is how Agent 2 reports a failed HTTP tool.")
    judged = JudgedCall(call, result.value, kind, status, kind_basis, status_basis, fingerprint(call.input), facts)
    if status == "error":  # An error's words name no record.
        judged = replace(judged, facts=tuple(fact for fact in facts if fact.origin == "input" or _is_field(fact.path)))
    return replace(judged, error=error, tool_timestamp=_tool_timestamp(result), warnings=tuple(warnings))


def _is_field(path: str) -> bool:
    return path not in ("", "code") and not any(
        says(f"keys.{role}", " ".join(name_words(path))) for role in ("error", "words")
    )


def _is_a_thought(call: ToolCall, result: Result) -> bool:
    """n8n's Think tool hands the model's own words back to it."""
    given = list(call.input.values()) if isinstance(call.input, dict) else [call.input]
    is_echo = isinstance(result.value, str) and " " in result.value and given == [result.value]
    return is_echo or says("talk.think", " ".join(name_words(f"{call.name} {call.node_type}")))


def _tool_timestamp(result: Result) -> datetime | None:
    layers = [layer for layer in (*result.envelopes, result.value) if isinstance(layer, dict)]
    return next(filter(None, (read_time(layer[key]) for layer in layers for key in _TIME_KEYS if key in layer)), None)
