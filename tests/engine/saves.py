"""Small builders for the tests of reading saves and detecting faults."""

import json
from pathlib import Path

from hypothesis import strategies as st

from memory.engine.payloads.exchange import read_exchange
from memory.engine.records import ToolCall
from memory.engine.tools.judge import judge_call

CAPTURES = Path(__file__).parents[1] / "captures"

_KEYS = """
    input output error messages toolCalls intermediateSteps role type content text name tool args id action toolInput
    observation messageLog tool_calls tool_call_id function kwargs data status kind durationMs startedAt result json
    pageContent metadata isError ok message source documents timestamp password value headers
""".split()  # noqa: SIM905
_WORDS = ["user", "ai", "tool", "text", "thinking", "tool_use", "tool_result", "constructor", "error", "runData", "x"]

# JSON made of the keys and words that the readers look for, so that it reaches their branches.
likely_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.sampled_from(_WORDS),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_KEYS), inner, max_size=5) | inner.map(json.dumps)
    ),
    max_leaves=15,
)


def capture(name):
    return json.loads((CAPTURES / f"{name}.json").read_text(encoding="utf-8"))


def read(**body):
    return read_exchange(body, max_calls=50)


def judged(name, input=None, output=None, **fields):
    return judge_call(ToolCall(name, input, output, **fields), {})
