"""Faults that users of other memory products reported, played through the API."""

import json

from tests.support.clients import ok


def codes(reply):
    return [finding["code"] for finding in reply["findings"]]


def test_a_second_send_that_was_only_claimed_is_flagged_and_stays_out_of_the_ledger(api):
    first = api.turn("Envia a fatura", "Enviado", ("send_invoice", {"to": "ana@example.com"}, {"ok": True}))
    second = api.save(input="Envia também para rui@example.com", output="Enviado!", intermediateSteps=[])
    assert (codes(first), codes(second)) == ([], ["unbacked_claim"])
    assert len(api.context()["actionLedger"]) == 1
    (finding,) = second["findings"]
    assert finding["message"] == "The reply says “Enviado!”, but no successful tool call did that."
    assert finding["severity"] == "error"
    assert finding["evidence"] == [{"turn": 2, "role": "reply", "quote": "Enviado!"}]


def test_without_a_field_for_calls_the_same_reply_is_not_called_a_false_claim(api):
    api.turn("Envia a fatura", "Enviado", ("send_invoice", {"to": "ana@example.com"}, {"ok": True}))
    assert codes(api.save(input="Envia também para rui@example.com", output="Enviado!")) == ["tools_not_captured"]


def test_an_id_outlives_small_talk_and_an_invented_one_is_flagged(api):
    api.turn("Any slots?", "Yes.", ("check_slots", {}, {"slots": [{"providerId": "prv_481"}]}))
    for number in range(40):
        api.save(input=f"Nice weather {number}", output="It is.", toolCalls=[])
    context = api.load(input="Book it")["context"]
    assert "prv_481" in context
    assert "check_slots" in context
    (finding,) = api.turn("Book it", "Booked.", ("book", {"providerId": "prv_123"}, {"ok": True}))["findings"]
    assert (finding["code"], finding["tool"]) == ("unknown_id", "book")
    assert finding["evidence"][1] == {
        **{"turn": 1, "role": "offered", "tool": "check_slots", "position": 0},
        **{"path": "slots[0].providerId", "value": "prv_481"},
    }


def test_an_id_from_a_document_is_stale_once_a_tool_gives_another(api):
    document = {"pageContent": "Haircut, serviceId svc_100", "metadata": {"source": "services.md"}}
    api.turn("Do you cut hair?", "We do.", ("search_docs", {"query": "haircut"}, [document]))
    api.turn("Friday?", "At 2.", ("check_availability", {"service": "haircut"}, {"serviceId": "svc_314"}))
    assert "svc_314" in json.dumps(api.context(input="Yes", settings={"lastTools": 0})["canonicalFacts"])
    (finding,) = api.turn("Yes", "Booked.", ("create_booking", {"serviceId": "svc_100"}, {"ok": True}))["findings"]
    assert finding["code"] == "stale_id"
    assert finding["message"] == (
        "create_booking used serviceId svc_100, from search_docs in turn 1. "
        "In turn 2, check_availability had returned svc_314."
    )


def test_a_used_tools_prefix_becomes_a_call_of_unknown_outcome(api):
    raw = '[Used tools: Tool: stock, Input: {"sku":"B7"}, Result: 3] Temos 3.'
    saved = api.save(input="Tem B7?", output=raw)
    assert [(call["name"], call["input"], call["status"]) for call in saved["toolCalls"]] == [
        ("stock", {"sku": "B7"}, "unknown")
    ]
    assert json.dumps(raw) in json.dumps(ok(api.get(f"executions/{saved['id']}")))
    context = api.context()
    assert "Temos 3." in json.dumps(context["conversationFrame"])
    assert "Used tools" not in json.dumps(context)
    assert "stock" in json.dumps(context["toolEvidence"])


def test_a_retry_after_a_failed_turn_sees_the_charge_and_is_flagged_for_repeating_it(api):
    charge = {"name": "charge", "input": {"order": "P-77", "cents": 9900}, "output": {"chargeId": "ch_1"}}
    failed = api.save(id=api.load(input="Pay")["id"], error="The model timed out", toolCalls=[charge])
    assert failed["status"] == "saved"
    retry = api.load(input="Pay")
    ledger = json.dumps(json.loads(retry["context"])["actionLedger"])
    assert "ch_1" in ledger
    assert "success" in ledger
    again = charge | {"input": {"cents": 9900, "order": "P-77"}, "output": {"chargeId": "ch_2"}}
    assert codes(api.save(id=retry["id"], output="Paid.", toolCalls=[again])) == ["repeated_side_effect"]


def test_an_mcp_error_is_a_failed_tool_and_an_unbacked_claim_and_its_retry_is_neither(api):
    locked = {"isError": True, "content": [{"type": "text", "text": "order locked"}]}
    first = api.turn("Cancela", "Pedido cancelado", ("cancel_order", {"order": "P-77"}, locked))
    assert first["toolCalls"][0]["status"] == "error"
    assert codes(first) == ["unbacked_claim", "tool_failed"]
    assert first["findings"][1]["message"] == "cancel_order failed: order locked"
    assert codes(api.turn("Tenta de novo", "Pedido cancelado", ("cancel_order", {"order": "P-77"}, {"ok": True}))) == []


def test_two_turns_in_flight_are_both_kept_and_the_overlap_is_flagged(api):
    first, second = api.load(input="Oi"), api.load(input="Tem horário?")
    saved = [api.save(id=load["id"], output=f"Reply {load['turn']}", toolCalls=[]) for load in (second, first)]
    assert [codes(reply) for reply in saved] == [["overlapping_turns"], []]
    for load in (first, second):
        stored = ok(api.get(f"executions/{load['id']}"))
        assert (stored["context"], stored["output"]) == (load["context"], f"Reply {load['turn']}")
