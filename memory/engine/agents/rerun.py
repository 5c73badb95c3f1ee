"""A past turn as a model can answer it again, and the verdict on that answer. No tool ever runs."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

import msgspec

from memory.engine.agents.versions import around_context
from memory.engine.findings import SEVERITY, MadeCall, Sent, Turn, detect
from memory.engine.precompute import call_evidence, call_memo
from memory.engine.records import Finding, ToolCall
from memory.engine.review.rules import Rule, broken_rules
from memory.engine.snapshot import Kind, PastCall, PastTurn
from memory.engine.spellings import Spellings, canonical
from memory.engine.tools.judge import judge_call
from memory.engine.values import Json, JsonObject, as_text, clip

Verdict = Literal["passed", "failed", "diverged"]
_MOST_ROUNDS = 8
_MOST_CALLS = 30
_RESULT_CHARS = 50_000
_WOULD_HAVE_WORKED = {"success": True}
# These are about the recorded results or the memory, so no prompt could mend them.
_NOT_THE_ANSWERS = ("tool_failed", "needed_but_left_out")


class Expect(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True, forbid_unknown_fields=True):
    no_finding: tuple[str, ...] = ()
    tool: str = ""
    values: JsonObject = {}
    reply_has: str = ""
    reply_lacks: str = ""


@dataclass(frozen=True, slots=True)
class Recording:
    """All that a rerun needs, so that a test case outlives its thread. It is also the `History` for the findings."""

    number: int
    at: datetime
    zone: str
    input: str
    context: str
    prompt: str
    tools: tuple[JsonObject, ...]
    tool_kinds: dict[str, Kind]
    own_calls: tuple[MadeCall, ...]
    earlier_turns: tuple[PastTurn, ...]
    earlier_calls: tuple[PastCall, ...]
    earlier_results: tuple[MadeCall, ...]
    earlier_text: str

    def turns(self) -> Sequence[PastTurn]:
        return self.earlier_turns

    def calls(self) -> Sequence[PastCall]:
        return self.earlier_calls

    def whole_calls(self) -> Sequence[MadeCall]:
        return self.earlier_results

    def calls_with_input(self, calls: Sequence[PastCall]) -> Sequence[PastCall]:
        hashes = {call.input_hash for call in calls}
        known = self.earlier_calls if calls[0].kind == "side_effect" else [made.past for made in self.earlier_results]
        return [call for call in known if call.input_hash in hashes and call.status == "success"]

    def closed_actions(self) -> Sequence[PastCall]:
        return ()

    def known_ids(self, values: Collection[str]) -> Collection[str]:
        return {fact.value for call in self.earlier_calls for fact in call.memo.facts} & set(values)

    def texts(self) -> Sequence[str]:
        return [self.context, self.prompt, self.earlier_text]

    def sent(self) -> Sent | None:
        return None


@dataclass(frozen=True, slots=True)
class Run:
    output: str
    # Each has `name`, `input`, `output` and `source`: `recorded`, `simulated` or `unknown`.
    calls: list[JsonObject]
    findings: list[Finding]
    unmet: list[str]
    verdict: Verdict


# Takes the messages and the tools, and gives the model's message in OpenAI's form, with each call's arguments parsed.
Ask = Callable[[list[JsonObject], Sequence[JsonObject]], tuple[JsonObject, str, list[ToolCall]]]


def run_again(recording: Recording, ask: Ask, *, rules: Sequence[Rule], expect: Expect | None = None) -> Run:
    before, after = around_context(recording.prompt)
    messages = [
        {"role": "system", "content": before + recording.context + after},
        {"role": "user", "content": recording.input},
    ]
    shown: list[JsonObject] = []
    made: list[MadeCall] = []
    for _ in range(_MOST_ROUNDS):
        message, text, calls = ask(messages, recording.tools)
        if not calls:
            return _judged(recording, text, made, shown, rules, expect)
        messages.append(message)
        for call in calls:
            answered, source = _answer(recording, call, made)
            shown.append(
                {"name": call.name, "input": call.input, "output": answered and answered.output, "source": source}
            )
            if answered is None or len(made) == _MOST_CALLS:
                return Run(text, shown, [], [], "diverged")
            made.append(answered)
            messages.append(
                {"role": "tool", "tool_call_id": call.call_id, "content": clip(as_text(answered.output), _RESULT_CHARS)}
            )
    return Run("", shown, [], [], "diverged")


def unmet(expect: Expect, reply: str, calls: Sequence[MadeCall], codes: Collection[str]) -> list[str]:
    """The names of the expectations that an answer misses."""
    called = [call.input for call in calls if call.past.name == expect.tool]
    missed = {
        "noFinding": any(code in codes for code in expect.no_finding),
        "tool": expect.tool and not any(_holds(given, expect.values) for given in called),
        "replyHas": expect.reply_has and not Spellings([expect.reply_has]).found_in(reply),
        "replyLacks": expect.reply_lacks and Spellings([expect.reply_lacks]).found_in(reply),
    }
    return [name for name, is_missed in missed.items() if is_missed]


def fails_a_case(fault: Finding) -> bool:
    """A test case says what matters, so beside that only a kind of error fails it, also one that rests on a guess."""
    return fault.code not in _NOT_THE_ANSWERS and "error" in (fault.severity, SEVERITY[fault.code])


def _answer(recording: Recording, call: ToolCall, made: Sequence[MadeCall]) -> tuple[MadeCall | None, str]:
    """A lookup that was never recorded has no answer. An action that was never recorded is taken to have worked."""
    lookups = (old for old in reversed(recording.earlier_results) if old.past.kind == "read")
    alike = [
        old
        for old in (*recording.own_calls, *lookups)
        if old.past.name == call.name and _is_like(old.input, call.input)
    ]
    # A call that was made twice may have failed first and then worked.
    repeats = sum(new.past.name == call.name and _is_like(new.input, call.input) for new in made)
    old = alike[min(repeats, len(alike) - 1)] if alike else None
    if old:
        call = replace(call, output=old.output, kind=old.past.kind, status=old.past.status)
    judged = judge_call(call if old else replace(call, output=_WOULD_HAVE_WORKED), recording.tool_kinds)
    if not old and (judged.kind == "read" or call.name not in {tool["name"] for tool in recording.tools}):
        return None, "unknown"
    memo = call_memo(call.input, judged.facts, judged.error, judged.parsed, call.name)
    at, evidence = recording.at.astimezone(ZoneInfo(recording.zone)), call_evidence(judged.parsed, call.input)
    past = PastCall(
        recording.number, len(made), at, call.name, judged.kind, judged.status, judged.input_hash, memo, evidence
    )
    return MadeCall(
        past, call.input, judged.call.output, is_guess=bool(old and old.is_guess)
    ), "recorded" if old else "simulated"


def _is_like(recorded: Json, given: Json) -> bool:
    """n8n adds arguments of its own to what it records, so the model's need only be among them."""
    if isinstance(recorded, dict) and isinstance(given, dict):
        return _holds(recorded, given) and (bool(given) or not recorded)
    return canonical(as_text(recorded or "")) == canonical(as_text(given or ""))


def _holds(arguments: Json, values: JsonObject) -> bool:
    given = arguments if isinstance(arguments, dict) else {}
    return all(canonical(as_text(given.get(key, ""))) == canonical(as_text(value)) for key, value in values.items())


def _judged(
    recording: Recording,
    reply: str,
    made: list[MadeCall],
    shown: list[JsonObject],
    rules: Sequence[Rule],
    expect: Expect | None,
) -> Run:
    at = recording.at.astimezone(ZoneInfo(recording.zone))
    turn = Turn(recording.number, at, recording.input, reply, tuple(made), tools_captured=True)
    broken = broken_rules(
        rules, turn=turn.number, reply=reply, calls=[call.past for call in made], earlier=recording.calls
    )
    findings = [*detect(turn, recording), *broken]
    missed = unmet(expect, reply, made, [fault.code for fault in findings]) if expect else []
    faults = [f for f in findings if (fails_a_case(f) if expect else f.code not in _NOT_THE_ANSWERS)]
    return Run(reply, shown, findings, missed, "failed" if faults or missed or not reply.strip() else "passed")


def schema_like(arguments: Json) -> JsonObject:
    """A tool's parameters, as far as one call shows them. n8n tells nobody the real ones."""
    if isinstance(arguments, dict):
        return {"type": "object", "properties": {key: schema_like(value) for key, value in arguments.items()}}
    if isinstance(arguments, list):
        return {"type": "array", "items": schema_like(arguments[0] if arguments else "")}
    return {"type": {bool: "boolean", int: "number", float: "number"}.get(type(arguments), "string")}
