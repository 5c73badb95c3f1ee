"""What a save stores."""

import json
from pathlib import Path

import pytest

from memory.models.executions import Execution
from tests.support.clients import ok

CAPTURES = Path(__file__).parents[2] / "captures"
BOOKING = {"name": "create_booking", "input": {"serviceId": "svc_314"}, "output": {"bookingId": "bk_9001"}}


def payload(api, saved):
    return ok(api.get(f"executions/{saved['id']}"))


def test_a_turn_is_stored_with_the_exact_context_that_it_was_sent(api):
    api.turn("Tem horário?", "Tenho 14h.", ("check_availability", {}, {"serviceId": "svc_314"}))
    loaded = api.load(input="Sim")
    saved = api.save(id=loaded["id"], input="Sim", output="Agendado!", toolCalls=[BOOKING], tags=["vip"])

    assert (saved["status"], saved["matchedBy"], saved["turn"], saved["findings"]) == ("saved", "id", 2, [])
    assert saved["visual"]["sentToAgent"]["chars"] == len(loaded["context"])
    assert "output" not in saved["toolCalls"][0]
    stored = payload(api, saved)
    assert (stored["context"], stored["input"], stored["output"]) == (loaded["context"], "Sim", "Agendado!")
    [call] = stored["toolCalls"]
    assert (call["kind"], call["status"], call["outputParsed"]) == ("side_effect", "success", {"bookingId": "bk_9001"})
    assert {"bookingId": "bk_9001"}.items() <= {fact["key"]: fact["value"] for fact in call["facts"]}.items()


@pytest.mark.parametrize("capture", sorted(CAPTURES.glob("agent-output-*.json")), ids=lambda path: path.stem)
def test_an_agents_whole_output_can_be_posted_as_it_is(api, capture):
    output = json.loads(capture.read_text())
    stored = payload(api, api.save(input="Oi", **output))

    steps = output.get("intermediateSteps", [])
    assert [call["name"] for call in stored["toolCalls"]] == [step["action"]["tool"] for step in steps]
    assert [call["output"] for call in stored["toolCalls"]] == [step["observation"] for step in steps]
    assert (stored["output"], stored["error"]) == (output.get("output") or None, output.get("error"))
    statuses = {call["status"] for call in stored["toolCalls"]}
    assert ("success" not in statuses) if "failing" in capture.stem else statuses <= {"success"}


def test_no_field_for_calls_differs_from_an_empty_list(api):
    assert api.save(input="Oi", output="Olá")["visual"]["tools"]["captured"] is False
    assert api.save(input="Oi", output="Olá", toolCalls=[])["visual"]["tools"]["captured"] is True


def test_a_used_tools_prefix_is_evidence_and_not_the_reply(api):
    raw = '[Used tools: Tool: stock, Input: {"sku":"B7"}, Result: 3] Temos 3.'
    stored = payload(api, api.save(input="Tem B7?", output=raw))

    assert stored["output"] == "Temos 3."
    assert raw in stored.values()
    assert [(call["name"], call["status"]) for call in stored["toolCalls"]] == [("stock", "unknown")]
    assert "Used tools" not in api.load()["context"]


def test_large_results_are_shortened_in_the_context_and_whole_in_the_store(api):
    rows = [{"orderId": f"o_{n}", "note": f"linha {n} " * 8} for n in range(400)]
    question = "Quais pedidos estão atrasados em São Paulo?"
    saved = api.turn(question, "Achei 400.", *[("run_sql", {"q": f"select {n}"}, rows) for n in range(7)])

    context = api.load()["context"]
    assert len(context) <= 20_000
    assert question in context and "more" in context
    assert [call["output"] for call in payload(api, saved)["toolCalls"]] == [rows] * 7


def test_a_file_in_a_result_becomes_a_placeholder(api):
    label = {"labelId": "L-204", "file": "data:image/png;base64," + "iVBORw0K" * 262_144}
    saved = api.turn("Etiqueta", "Pronta.", ("make_label", {}, label))

    context = api.load()["context"]
    assert "L-204" in context and "image/png" in context and "iVBORw0K" not in context
    assert payload(api, saved)["toolCalls"][0]["output"] == label


@pytest.mark.parametrize("empty", ["", "  ", None, []])
def test_an_empty_reply_is_stored_with_a_warning_and_never_loaded(api, empty):
    saved = api.save(input="Oi", output=empty, toolCalls=[])

    assert "empty" in " ".join(saved["warnings"])
    assert payload(api, saved)["messages"] == [{"role": "user", "content": "Oi"}]
    assert all(message["content"].strip() for message in api.load()["messages"])


def test_the_roles_of_every_library_are_understood_and_others_refused(api):
    roles = ["human", "ai", "user", "assistant", "model"]
    saved = api.save(messages=[{"role": role, "content": f"as {role}"} for role in roles])
    assert [m["role"] for m in payload(api, saved)["messages"]] == ["user", "assistant", "user", *["assistant"] * 2]

    refused = api.post("save", {"threadId": "t1", "messages": [{"role": "robot", "content": "Beep"}]})
    assert (refused.status_code, refused.json()["field"]) == (400, "messages[0].role")
    assert "as human" in api.load()["context"]


@pytest.mark.parametrize("under_kwargs", [False, True])
def test_thinking_is_kept_for_audit_only(api, under_kwargs):
    blocks = [
        {"type": "thinking", "thinking": "private musing"},
        {"type": "text", "text": "First."},
        {"type": "text", "text": "Second."},
    ]
    wrapped = {
        "lc": 1,
        "type": "constructor",
        "id": ["langchain_core", "messages", "AIMessage"],
        "kwargs": {"content": blocks},
    }
    stored = payload(
        api, api.save(input="Oi", messages=[wrapped if under_kwargs else {"role": "ai", "content": blocks}])
    )

    assert stored["output"].split() == ["First.", "Second."]
    assert "private musing" in json.dumps(stored)
    assert "private musing" not in json.dumps(api.load())


def test_characters_that_databases_refuse_are_replaced_with_a_warning(api):
    call = {"name": "get_note", "input": {"k\x00": 1}, "output": '{"text": "Nota\\u0000fiscal \\ud83d"}'}
    saved = api.save(input="Nota\x00fiscal", output="Obrigada \ud83d 😀", toolCalls=[call], metadata={"\ud83d": 1})

    stored = payload(api, saved)
    assert "U+FFFD" in " ".join(saved["warnings"])
    assert (stored["input"], stored["output"]) == ("Nota\ufffdfiscal", "Obrigada \ufffd 😀")
    assert stored["toolCalls"][0]["input"] == {"k\ufffd": 1}
    assert stored["toolCalls"][0]["outputParsed"] == {"text": "Nota\ufffdfiscal \ufffd"}
    assert "😀" in api.load()["context"]


def test_secrets_in_tool_payloads_are_not_stored(api):
    saved = api.turn("Oi", "Olá", ("login", {"password": "hunter2-secret"}, {"access_token": "tok-very-secret"}))
    assert "secret" not in json.dumps(payload(api, saved))


def test_a_save_without_input_keeps_the_input_of_its_load(api):
    saved = api.save(id=api.load(input="Oi")["id"], output="Olá")
    assert [message["content"] for message in payload(api, saved)["messages"]] == ["Oi", "Olá"]


def test_a_turn_may_say_when_it_happened(api):
    saved = api.save(input="Oi", output="Olá", at="2026-03-01T09:00:00-03:00")
    assert payload(api, saved)["at"] == "2026-03-01T12:00:00.000Z"


def test_more_calls_than_the_limit_store_nothing(api, settings):
    settings.MAX_TOOL_CALLS = 2
    response = api.post("save", {"threadId": "t1", "toolCalls": [BOOKING] * 3})
    assert response.status_code == 413
    assert not Execution.objects.exists()
