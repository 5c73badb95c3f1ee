import pytest

from memory.engine.errors import Refusal
from memory.engine.payloads.messages import read_text
from memory.engine.snapshot import Message
from tests.engine.saves import read

BLOCKS = [
    {"type": "thinking", "thinking": "The user is upset."},
    {"type": "text", "text": "First."},
    {"type": "text", "text": "Second."},
]


@pytest.mark.parametrize(
    ("role", "understood"),
    [("human", "user"), ("User", "user"), ("ai", "assistant"), ("model", "assistant"), ("attendant", "attendant")],
)
def test_roles_are_understood(role, understood):
    assert read(messages=[{"role": role, "content": "Oi"}]).messages == (Message(understood, "Oi"),)


def test_a_langchain_message_is_known_by_its_class_alone():
    message = {"id": ["langchain_core", "messages", "AIMessage"], "kwargs": {"content": "Oi"}}
    assert read(messages=[message]).messages == (Message("assistant", "Oi"),)


def test_an_unknown_role_is_refused_by_its_field():
    with pytest.raises(Refusal, match="robot") as refusal:
        read(messages=[{"role": "user", "content": "Oi"}, {"role": "robot", "content": "Beep"}])
    assert refusal.value.field == "messages[1].role"


@pytest.mark.parametrize(
    "message",
    [
        {"role": "assistant", "content": BLOCKS},
        {"lc": 1, "type": "constructor", "id": ["langchain_core", "AIMessageChunk"], "kwargs": {"content": BLOCKS}},
        {"lc_serializable": True, "type": "ai", "lc_kwargs": {"content": BLOCKS}},
        {"type": "ai", "data": {"content": BLOCKS}},
    ],
)
def test_texts_keep_their_order_and_thinking_is_for_audit_only(message):
    for exchange in (read(messages=[message]), read(output=message), read(output=BLOCKS)):
        assert exchange.messages == (Message("assistant", "First.\nSecond."),)
        assert exchange.audit_only == {"thinking": ["The user is upset."]}


def test_a_think_tag_and_a_system_message_are_for_audit_only():
    exchange = read(messages=[{"role": "system", "content": "Be kind."}], output="<think>Hm.</think>\nHello")
    assert exchange.messages == (Message("assistant", "Hello"),)
    assert (exchange.audit_only["thinking"], exchange.audit_only["system"]) == (["Hm."], ["Be kind."])


def test_openai_results_find_their_calls_by_id():
    requests = [{"id": key, "function": {"name": "stock", "arguments": f'{{"sku":"{key}"}}'}} for key in "abc"]
    results = [{"role": "tool", "tool_call_id": key, "content": key.upper()} for key in "ba"]
    calls = read(messages=[{"role": "assistant", "content": None, "tool_calls": requests}, *results]).calls
    assert [(call.input["sku"], call.output) for call in calls] == [("a", "A"), ("b", "B"), ("c", None)]


def test_anthropic_tool_blocks_are_calls_and_not_words():
    use = {"type": "tool_use", "id": "t1", "name": "pay", "input": {"cents": 5}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "No funds", "is_error": True}
    exchange = read(messages=[{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}])
    assert exchange.messages == ()
    assert [(call.name, call.output, call.status) for call in exchange.calls] == [("pay", "No funds", "error")]


def test_a_result_whose_request_is_missing_is_still_a_call():
    (call,) = read(messages=[{"type": "tool", "name": "pay", "tool_call_id": "c1", "content": "ok"}]).calls
    assert (call.name, call.output, call.input_stripped) == ("pay", "ok", True)


def test_messages_say_that_no_tool_ran_only_when_they_have_a_field_for_calls():
    assert read(messages=[{"role": "ai", "content": "Oi"}]).calls is None
    assert read(messages=[{"role": "ai", "content": "Oi", "tool_calls": []}]).calls == ()


def test_input_and_output_are_not_repeated_when_messages_hold_them():
    listed = [{"role": "user", "content": "Oi"}, {"role": "user", "content": "Tudo bem?"}]
    exchange = read(input="Oi\nTudo bem?", output="Tudo.", messages=listed)
    assert [message.text for message in exchange.messages] == ["Oi", "Tudo bem?", "Tudo."]


def test_an_attendants_words_are_not_the_agents_reply():
    exchange = read(input="Oi", messages=[{"role": "attendant", "content": "Cancelei."}])
    assert (exchange.output, exchange.warnings) == ("", ())


@pytest.mark.parametrize(
    ("value", "text"),
    [(" Oi ", "Oi"), (14, "14"), (None, ""), (BLOCKS, "First.\nSecond."), ([{"type": "image_url"}], "[image]")],
)
def test_read_text(value, text):
    assert read_text(value) == text
