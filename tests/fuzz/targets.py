"""Each target takes any bytes. It may refuse them; any other exception is a fault."""

import io
import json
from datetime import UTC, datetime

import msgspec

from memory.engine.context.building import build_context
from memory.engine.precompute import call_evidence, call_memo, turn_memo
from memory.engine.privacy import redact
from memory.engine.requests.bodies import read_body
from memory.engine.requests.turns import read_load, read_save
from memory.engine.settings import resolve_settings
from memory.engine.snapshot import Outside, PastCall, PastTurn, Snapshot
from memory.engine.tools.judge import judge_call
from memory.engine.values import Cleaner
from memory.formats.imports.reading import read_file
from memory.formats.imports.results import Options
from memory.formats.notes import read_notes

NOW = datetime(2026, 3, 2, tzinfo=UTC)


def payload(data):
    """A body as load and save read it, and then the context that the next load would build from it."""
    body, _ = read_body(data, max_nesting=100)
    named = {"threadId": "t"} | body
    load = read_load(named)
    settings, _ = resolve_settings({}, load.settings)
    _remember(read_save(named, max_calls=1000), settings)


def tool_output(data):
    """The same from a tool's result and a reply, where no JSON has to stay whole for the bytes to get far."""
    text = data.decode(errors="replace")
    call = {"name": "create_order", "input": text[:200], "output": text}
    payload(json.dumps({"input": text, "output": text, "toolCalls": [call]}).encode())


def import_file(data):
    with read_file(io.BytesIO(data), Options(date_order="dmy", thread="t" if len(data) % 2 else "")) as reading:
        for turn in reading.spool.turns():
            request = read_save({"threadId": "t"} | Cleaner().value(turn.body), max_calls=1000)
            _storable([request.exchange, request.extras])


def notes_file(data):
    _storable(read_notes(("a.csv", "a.md", "a.txt")[len(data) % 3], data))


def _remember(request, settings):
    calls = []
    for position, call in enumerate(request.exchange.calls or ()):
        _storable(redact(call.output))
        judged = judge_call(call, {})
        memo, evidence = call_memo(call.input, judged.facts, judged.error, judged.parsed), call_evidence(judged.parsed)
        calls.append(
            PastCall(1, position, NOW, call.name, judged.kind, judged.status, judged.input_hash, memo, evidence)
        )
    turn = PastTurn(1, NOW, "saved", turn_memo(request.exchange.messages), tools_captured=True)
    snapshot = Snapshot(NOW, 2, request.exchange.input, (turn,), tuple(calls), None, (), Outside())
    context = build_context(snapshot, settings)
    assert len(context.text) <= settings.budget and isinstance(json.loads(context.text), dict)
    assert "\0" not in request.exchange.input + request.exchange.output + context.text
    _storable([context.text, context.manifest, request.extras, request.exchange.output])


def _storable(value):
    msgspec.json.encode(value)


TARGETS = {target.__name__: target for target in (payload, tool_output, import_file, notes_file)}
