import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.engine.errors import Refusal
from memory.engine.payloads.exchange import EXCHANGE_FIELDS
from memory.engine.snapshot import Message
from memory.engine.tools.judge import judge_call
from tests.engine.saves import capture, likely_json, read

THREE_ROUNDS = [
    ("check_availability", "read", "success"),
    ("Calculator", "read", "success"),
    ("create_booking", "side_effect", "success"),
]


def outcomes(exchange):
    calls = [judge_call(call, {}) for call in exchange.calls]
    return [(call.call.name, call.kind, call.status) for call in calls]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("v2-one-tool", THREE_ROUNDS[:1]),
        ("v2-three-rounds", THREE_ROUNDS),
        ("v2-failing-http-tool", [("cancel_booking", "side_effect", "unknown")]),
        ("v3-three-rounds", THREE_ROUNDS),
        ("v3-parallel", THREE_ROUNDS[:2]),
        ("v3-empty-answer", THREE_ROUNDS[2:]),
        ("v3-no-tools", []),
        ("v3-failing-code-tool", [("send_sms", "side_effect", "error")]),
        ("v3-failing-http-tool", [("cancel_booking", "side_effect", "error")]),
        ("v3-vector-store", [("knowledge_base", "read", "success")]),
        ("v3-args-named-id-and-type", [("get_customer", "read", "success")]),
    ],
)
def test_an_agents_whole_output_is_read_as_it_is(name, expected):
    body = capture(f"agent-output-{name}")
    exchange = read(**body)
    assert (exchange.output, exchange.via) == (body["output"], "intermediateSteps")
    assert outcomes(exchange) == expected


def test_a_failed_agent_gives_an_error_and_no_calls():
    exchange = read(input="Oi", **capture("agent-output-v3-error-continue"))
    assert exchange.error == "Bad request - please check your parameters"
    assert (exchange.output, exchange.calls) == ("", None)


def test_an_input_that_agent_3_stripped_is_restored_as_far_as_can_be_and_marked():
    (call,) = read(**capture("agent-output-v3-args-named-id-and-type")).calls
    assert (call.input, call.input_stripped) == ({"type": "vip"}, True)
    assert not any(call.input_stripped for call in read(**capture("agent-output-v3-three-rounds")).calls)


def test_the_call_id_that_agent_3_writes_into_saved_messages_is_no_argument():
    saved = next(entry for entry in capture("memory-calls-v3-plain-object") if "messages" in entry)
    exchange = read(messages=saved["messages"])
    assert (exchange.input, exchange.output) == ("#multi Quero um corte", "Pronto, Marina.")
    assert exchange.calls[0].input == {"serviceId": "svc_314", "customer": "Marina Exemplo"}
    assert outcomes(exchange) == THREE_ROUNDS[2:]


def test_the_arguments_of_agent_2s_save_context_are_read():
    saved = next(entry for entry in capture("memory-calls-v2-plain-object") if entry["call"] == "saveContext")
    exchange = read(input=saved["input"], output=saved["output"])
    assert (exchange.input, exchange.output) == ("#multi Quero um corte", "Pronto, Marina.")
    assert outcomes(exchange) == THREE_ROUNDS


def test_calls_that_arrive_by_two_ways_are_kept_once_and_in_order():
    saved = next(entry for entry in capture("memory-calls-v3-plain-object") if "messages" in entry)
    steps = capture("agent-output-v3-three-rounds")["intermediateSteps"]
    messages = json.dumps(saved["messages"]).replace("call_0114", "call_0009")
    listed = [{"name": "Calculator", "input": {"input": "80*0.9"}, "output": "72"}]
    assert outcomes(read(messages=messages, intermediateSteps=steps, toolCalls=listed)) == THREE_ROUNDS


def test_a_used_tools_prefix_leaves_the_reply_and_becomes_unproven_evidence():
    raw = '[Used tools: Tool: stock, Input: {"sku":"B7"}, Result: 3] Temos 3.'
    exchange = read(output=raw)
    assert exchange.messages == (Message("assistant", "Temos 3."),)
    assert exchange.audit_only == {"rawOutput": raw}
    assert (exchange.calls[0].input, exchange.calls[0].output) == ({"sku": "B7"}, "3")
    assert outcomes(exchange) == [("stock", "read", "unknown")]


@pytest.mark.parametrize(
    ("prefix", "names"),
    [
        ('Tool: a, Input: {"q":"x] y"}, Result: [{"t":"; Tool: z ]"}]; Tool: b, Input: {}, Result: 5" disk', "ab"),
        ('Tool: a, Input: {}, Result: [{"cut":"sho', "a"),
    ],
)
def test_brackets_and_quotes_inside_a_prefix_do_not_end_it(prefix, names):
    exchange = read(output=f"[Used tools: {prefix}] Done.")
    assert (exchange.output, [call.name for call in exchange.calls]) == ("Done.", list(names))


def test_a_real_step_outranks_the_prefix_that_repeats_it():
    reply = capture("memory-calls-v3-used-tools-fallback")[0]["output"]["output"]
    steps = capture("agent-output-v3-three-rounds")["intermediateSteps"]
    exchange = read(output=reply, intermediateSteps=steps)
    assert (exchange.output, outcomes(exchange)) == ("Pronto, Marina.", THREE_ROUNDS)


@pytest.mark.parametrize("reply", ["", "  ", None, [], "[]", {}, [{"type": "text", "text": " "}]])
def test_an_empty_reply_is_a_warning_and_no_message(reply):
    exchange = read(input="Oi", output=reply)
    assert exchange.messages == (Message("user", "Oi"),)
    assert "reply is empty" in exchange.warnings[0]


@pytest.mark.parametrize(("value", "calls"), [(None, None), ("", None), ([], ()), ("[]", ())])
def test_no_field_means_not_captured_and_an_empty_list_means_none_made(value, calls):
    assert read(output="Oi", toolCalls=value).calls == calls


def test_a_call_from_a_form_body_is_read():
    item = {"tool": "pay", "args": '{"n":1}', "status": "ERROR", "duration_ms": "12", "started_at": "1798177812429"}
    (call,) = read(__temboryToolCalls={"0": item}).calls
    assert (call.name, call.input, call.status, call.duration_ms) == ("pay", {"n": 1}, "error", 12)
    assert call.started_at.year == 2026


def test_a_structured_reply_and_words_that_look_like_json_are_kept():
    exchange = read(chatInput='{"a": 1}', output={"answer": "Oi", "handoff": False})
    assert (exchange.input, exchange.output) == ('{"a": 1}', '{"answer":"Oi","handoff":false}')


def test_characters_that_cannot_be_stored_are_replaced_inside_json_strings():
    exchange = read(output="Oi", toolCalls=r'[{"name":"a","input":{"k\u0000":"\ud83d \ud83d\ude00"}}]')
    assert exchange.calls[0].input == {"k\ufffd": "\ufffd 😀"}
    assert "U+FFFD" in exchange.warnings[0]


@pytest.mark.parametrize(
    ("calls", "field", "words"),
    [
        ("[object Object] ", "toolCalls", "turned an object into text"),
        ("{{ $json.steps }}", "toolCalls", "Fixed to Expression"),
        ([3], "toolCalls[0]", "must be an object"),
        ([{"input": {}}], "toolCalls[0].name", "no tool name"),
        ([{"name": "a", "kind": "maybe"}], "toolCalls[0].kind", "read, side_effect"),
    ],
)
def test_unreadable_calls_are_refused_with_the_field_and_the_mend(calls, field, words):
    with pytest.raises(Refusal, match=words) as refusal:
        read(toolCalls=calls)
    assert (refusal.value.field, refusal.value.status) == (field, 400)


@pytest.mark.parametrize(
    "body",
    [
        {"toolCalls": [{"name": "a"}] * 51},
        {"messages": [{"role": "ai", "tool_calls": [{"name": "a"}] * 51}]},
        {"toolCalls": [{"name": "a"}] * 30, "intermediateSteps": [{"name": "b"}] * 30},
        {"output": "[Used tools: " + "; ".join(["Tool: a, Input: 1, Result: 2"] * 51) + "] Hi"},
    ],
)
def test_too_many_calls_are_a_413(body):
    with pytest.raises(Refusal) as refusal:
        read(**body)
    assert refusal.value.status == 413


@given(st.dictionaries(st.sampled_from(sorted(EXCHANGE_FIELDS)), likely_json, max_size=3))
def test_any_body_gives_an_exchange_or_a_refusal(body):
    try:
        exchange = read(**body)
    except Refusal as refusal:
        assert refusal.field
    else:
        assert all(message.text.strip() for message in exchange.messages)


def test_a_step_may_be_a_pair_of_action_and_observation():
    (call,) = read(intermediateSteps=[[{"tool": "book", "tool_input": {"day": 1}}, "done"]]).calls
    assert (call.name, call.input, call.output) == ("book", {"day": 1}, "done")


@pytest.mark.parametrize("words", ["undefined", "[object Object] ", "{{ $json.output }}"])
def test_words_from_a_broken_expression_are_kept_with_a_warning(words):
    exchange = read(input="Hi", output=words)
    assert exchange.output == words.strip()
    assert [warning.split()[0] for warning in exchange.warnings] == ["output"]
