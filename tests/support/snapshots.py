"""Snapshots built the way a save and a load build them, with no database."""

import json
from datetime import UTC, datetime

from memory.engine.context.building import build_context
from memory.engine.precompute import call_evidence, call_memo, turn_memo
from memory.engine.records import ToolCall
from memory.engine.settings import resolve_settings
from memory.engine.snapshot import Message, PastCall, PastTurn, Snapshot
from memory.engine.tools.judge import judge_call

NOW = datetime(2026, 5, 1, 12, tzinfo=UTC)


def past_call(turn, position, name, given, output):
    call = judge_call(ToolCall(name, given, output), {})
    memo, evidence = call_memo(given, call.facts, call.error, call.parsed, name), call_evidence(call.parsed, given)
    return PastCall(turn, position, NOW, name, call.kind, call.status, call.input_hash, memo, evidence)


def snapshot_of(*turns, **fields):
    """Each turn is (said, reply, *calls), and each call (name, input, output)."""
    past, calls = [], []
    for number, (said, reply, *made) in enumerate(turns, 1):
        memo = turn_memo([Message("user", said), Message("assistant", reply)])
        past.append(PastTurn(number, NOW, "saved", memo, tools_captured=True))
        calls += [past_call(number, position, *call) for position, call in enumerate(made)]
    return Snapshot(**{"now": NOW, "turn": len(turns) + 1, "turns": tuple(past), "calls": tuple(calls), **fields})


def built(snapshot, **settings):
    return build_context(snapshot, resolve_settings(settings)[0])


def blocks(snapshot, **settings):
    return json.loads(built(snapshot, **settings).text)
