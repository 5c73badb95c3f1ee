"""Faults of the kinds that WhatsApp agents have, played through the API."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from django.utils import translation

from memory.models.findings import Finding
from memory.services.findings.wording import finding_json
from tests.support.clients import ok, run_jobs

# A Monday.
START = datetime.fromisoformat("2026-12-28T10:00:00-03:00")
ORDER = ("criar_pedido", {"sabor": "calabresa", "total": 52}, {"id": 7701, "status": "aguardando_pagamento"})


@pytest.fixture
def say(api, project):
    project.settings = {"timeZone": "America/Sao_Paulo"}
    project.save()

    def say(said, reply, *calls, **later):
        tool_calls = [
            dict(zip(("name", "input", "output"), c, strict=True)) if isinstance(c, tuple) else c for c in calls
        ]
        return api.save(input=said, output=reply, toolCalls=tool_calls, at=(START + timedelta(**later)).isoformat())

    return say


def codes(saved):
    return [finding["code"] for finding in saved["findings"]]


def event(start, name="criar_evento"):
    return (name, {"start": start}, {"id": "ev8k2m4x7q1z", "status": "confirmed", "start": {"dateTime": start}})


@pytest.mark.parametrize(
    "result",
    [
        "timeout of 30000ms exceeded",
        "Internal Server Error",
        "<html><head><title>502 Bad Gateway</title></head></html>",
        "Bad request - please check your parameters",
        {"message": "Unauthorized"},
        [{"response": "Erro técnico ao acessar a agenda"}],
        [{"resultado": "Ocorreu um erro ao salvar."}],
        {"code": "23503", "details": None, "hint": None, "message": "violates foreign key constraint"},
        {"Sucesso": "N", "Mensagem": "Romaneio fechado."},
    ],
)
def test_a_failure_is_an_error_with_no_ids_whatever_wraps_it(say, result):
    saved = say("Pode marcar", "Tudo certo para sexta!", ("create_booking", {"dia": "sexta"}, result))

    assert (saved["toolCalls"][0]["status"], saved["toolCalls"][0]["facts"]) == ("error", [])
    assert codes(saved) == ["unbacked_claim", "tool_failed"]


@pytest.mark.parametrize("result", [[{"response": "Não há pedido aberto para fechar."}], [{"response": []}]])
def test_a_result_that_shows_no_work_is_no_success(say, result):
    assert say("Fecha", "Um momento", ("Fechar_Pedido", {"n": 1}, result))["toolCalls"][0]["status"] != "success"


def test_a_failure_that_the_reply_admits_is_no_false_claim(say):
    assert codes(say("Marca", "Não consegui marcar. Tento de novo?", ("agendar", {"d": 1}, "Error: 500"))) == [
        "tool_failed"
    ]


def test_a_reviewers_approval_is_not_the_tools_result(say):
    approved, done = (
        ("refund", {"order": "A-1"}, [{"data": {"approved": True}}]),
        ("refund", {"order": "A-1"}, {"refundId": "rf_1"}),
    )
    saved = say("Refund it", "Refunded.", approved, done)

    assert ([call["status"] for call in saved["toolCalls"]], codes(saved)) == (["pending", "success"], [])


def test_a_record_that_waits_is_a_call_that_worked_and_backs_no_payment(say):
    saved = say("Fecha", "Pedido criado!", ORDER)
    assert (saved["toolCalls"][0]["status"], codes(saved)) == ("success", [])

    paid = say("paguei", "Pagamento confirmado!", ("consultar_pix", {"id": 7701}, {"status": "PENDING"}), minutes=5)
    assert (
        paid["findings"][0]["message"]
        == "The reply says “Pagamento confirmado!”, but consultar_pix returned “pending”."
    )


@pytest.mark.parametrize(
    ("answer", "reply", "status", "found"),
    [
        ("Evento criado: amanhã às 14h.", "Agendado para amanhã às 14h!", "success", []),
        ("Não há horário às 18h", "Visita agendada!", "error", ["unbacked_claim", "tool_failed"]),
    ],
)
def test_a_sub_agent_is_judged_by_what_it_was_asked_and_answered(say, answer, reply, status, found):
    saved = say("Marca", reply, ("Calendar_Agent", {"query": "Agendar visita amanhã"}, [{"output": answer}]))

    assert (saved["toolCalls"][0]["kind"], saved["toolCalls"][0]["status"], codes(saved)) == (
        "side_effect",
        status,
        found,
    )


def test_a_sub_agents_own_failure_outranks_what_it_says(api):
    capture = Path(__file__).parents[2] / "captures" / "execution-api-v3-sub-agent-refused.json"
    ok(api.post("import", capture.read_bytes(), content_type="application/octet-stream"))

    [turn] = ok(api.get("executions"))["results"]
    calls = [(call["name"], call["parent"], call["status"], call["operation"]) for call in turn["toolCalls"]]
    assert calls == [("agente_agendamento", None, "error", None), ("criar_evento", 0, "error", "POST")]
    assert "unbacked_claim" in codes(turn) and turn["usage"]["totalTokens"] == 4200


@pytest.mark.parametrize("name", ["Sheets_Tool_-_Log_Lead", "Updatebooking", "Gerar_Cobran_a"])
def test_names_as_n8n_mangles_them_are_side_effects(say, name):
    assert say("ok", "ok", (name, {"a": 1}, {"id": 77123}))["toolCalls"][0]["kind"] == "side_effect"


def test_the_node_outranks_the_name_and_a_guess_raises_no_error(say):
    call = {"name": "Google_Calendar1", "input": {"x": 1}, "output": {"x": 2}}
    known = say("Cancela", "Cancelei!", call | {"nodeType": "n8n-nodes-base.googleCalendarTool", "operation": "delete"})
    assert (known["toolCalls"][0]["basis"]["kind"], codes(known)) == ("node", [])

    guessed = say("Manda o boleto", "Enviei!", call | {"name": "Fluxo_2"}, days=3)
    assert guessed["toolCalls"][0]["basis"]["kind"] == "guess"
    assert [finding["severity"] for finding in guessed["findings"]] == ["warning"]


def test_what_the_model_wrote_is_no_evidence(api, say):
    say("Quem atende?", "A Bia.", ("listar", {}, [{"providerId": "prv_481"}]))
    think = ("Think", {"input": "Vou usar prv_999"}, [{"response": "Vou usar prv_999"}])
    assert codes(say("Marca", "Marquei.", think, ("agendar", {"providerId": "prv_999"}, {"ok": True}))) == [
        "unknown_id"
    ]

    prefixed = '[Used tools: Tool: Criar_Pedido, Input: {}, Result: {"id":"ped_7781"}] Criei seu pedido!'
    saved = api.save(threadId="t2", input="Fecha", output=prefixed, intermediateSteps=[])
    assert "unbacked_claim" in codes(saved) and "ped_7781" not in api.load(threadId="t2")["context"]


def test_an_invented_id_is_caught_whichever_language_names_the_tools(say):
    say("Tenho algo?", "Sim.", ("Buscar_Eventos", {}, [{"id": "k7m2qv9d4hs1b8nt", "summary": "Limpeza"}]))
    cancel = ("Cancelar_Evento", {"Event_ID": "abc123xyz789"}, {"success": True})
    assert codes(say("Cancela", "Cancelei.", cancel)) == ["unknown_id"]


def test_a_sheets_row_number_is_an_id(say):
    say("Acha", "Achei.", ("ler_planilha", {}, [{"row_number": n, "Nome": f"Cliente {n}"} for n in (412, 413, 414)]))
    assert codes(say("Muda", "Ok.", ("atualizar_linha", {"row_number": 527, "Nome": "Ana"}, {"ok": True}))) == [
        "unknown_id"
    ]


def test_the_id_from_before_a_rescheduling_is_stale(say):
    say("Book", "Booked.", ("create_booking", {"slot": 1}, {"uid": "h7Tq91xZ"}))
    say("Move it", "Moved.", ("reschedule_booking", {"bookingUid": "h7Tq91xZ"}, {"uid": "p2Lw55kB"}))
    assert codes(say("Cancel", "Cancelled.", ("cancel_booking", {"bookingUid": "h7Tq91xZ"}, {"ok": True}))) == [
        "stale_id"
    ]


def test_someone_elses_event_backs_no_booking(say):
    others = ("buscar_eventos", {}, [{"id": "ev1x", "status": "confirmed", "start": "2027-01-01T10:00:00-03:00"}])
    assert codes(say("Sexta às 14h", "Agendado para sexta às 14h!", others))[0] == "unbacked_claim"


def test_last_weeks_order_neither_backs_todays_claim_nor_makes_todays_a_repeat(say):
    say("Fecha", "Pedido confirmado!", ORDER)
    assert codes(say("manda bala", "Pedido confirmado!", days=7)) == ["unbacked_claim"]
    assert codes(say("manda bala", "Pedido confirmado!", (*ORDER[:2], {"id": 7802}), days=7, minutes=1)) == []


def test_an_unrelated_booking_or_an_old_gap_excuses_no_claim(api, say):
    say("attendant", "Marquei.", event("2026-12-29T10:00:00-03:00"))
    api.load(input="oi", at=START.isoformat())
    for minute in range(6):
        say(f"obrigada {minute}", "De nada.", minutes=minute + 1)
    assert codes(say("Sexta às 14h", "Agendado para sexta às 14h!", minutes=10)) == ["unbacked_claim"]


@pytest.mark.parametrize("reply", ["Fechei seu pedido!", "Anotei a tarefa", "O número de referência é K7PW2XQ9"])
def test_a_deed_or_a_reference_with_no_call_is_a_finding(say, reply):
    assert codes(say("ok então", reply))


@pytest.mark.parametrize(
    "reply", ["Adicionei a borda", "Em seguida mostrarei a lista atualizada", "Mudei pro plano anual!"]
)
def test_taking_an_order_down_is_no_claim(say, reply):
    assert codes(say("quero com borda", reply)) == []


@pytest.mark.parametrize(
    ("reply", "action", "message"),
    [
        ("Agendado para sexta às 16h!", event("2027-01-01T14:00:00-03:00"), "16h, but criar_evento has 14:00"),
        ("Agendado para sexta às 14h!", event("2027-01-01T14:00:00Z"), "14h, but criar_evento has 11:00"),
        (
            "Agendado: quinta, 31/12",
            event("2027-01-01T14:00:00-03:00"),
            "Thursday 2026-12-31, but criar_evento has Friday 2027-01-01",
        ),
        (
            "Gerei o Pix de R$ 1.250,00",
            ("gerar_pix", {"amount": 152000}, {"id": "px_1"}),
            "R$ 1.250,00, but gerar_pix has 152000",
        ),
        (
            "Reservei para 6 pessoas",
            ("reservar_mesa", {"pessoas": 4}, {"id": "rs_1"}),
            "6 pessoas, but reservar_mesa has 4",
        ),
    ],
)
def test_a_reply_that_differs_from_the_action_shows_both_values(say, reply, action, message):
    [finding] = say("Pode ser", reply, action)["findings"]

    assert (finding["code"], finding["severity"]) == ("mismatched_value", "error")
    assert finding["message"] == f"The reply says {message}."


def test_a_day_is_worded_in_the_readers_language(say):
    say("Pode ser", "Agendado: quinta, 31/12", event("2027-01-01T14:00:00-03:00"))
    with translation.override("pt-br"):
        assert "sexta-feira 01/01/2027" in finding_json(Finding.objects.get())["message"].lower()


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ("Agendado para sexta às 2 da tarde!", event("2027-01-01T17:00:00Z")),
        ("Agendado: 01/01, das 14h às 15h. Cancelamentos até 31/12.", event("2027-01-01T14:00:00-03:00")),
        ("Gerei o Pix de R$ 1.250,00", ("gerar_pix", {"amount": 125000}, {"id": "px_1"})),
        ("Gerei a cobrança: 3x de R$ 100", ("gerar_cobranca", {"valor": 300}, {"id": "px_1"})),
    ],
)
def test_one_value_in_two_notations_is_no_mismatch(say, reply, action):
    assert codes(say("Pode ser", reply, action)) == []


def test_a_booking_for_another_hour_than_the_customer_asked_is_flagged(say):
    [finding] = say("Marca sexta às 16h", "Agendado!", event("2027-01-01T14:00:00-03:00"))["findings"]
    assert finding["message"] == "The customer asked for 16h, but criar_evento has 14:00."


def test_a_code_or_link_needs_a_source(say):
    given = ("criar_link", {"v": 1}, {"url": "https://pay.example/c/9f2Kd7", "protocolo": "TR-20931"})
    assert codes(say("Manda", "Pague em https://pay.example/c/9f2Kd7. Protocolo *TR-20931*.", given)) == []
    assert codes(say("De novo", "Seu protocolo é TR-20931.", minutes=1)) == []
    assert codes(say("E o rastreio?", "O rastreio é QP583920174BR.", minutes=2)) == ["unsourced_value"]


def test_asking_for_what_was_given_is_flagged_and_confirming_it_is_not(say):
    say("meu email é lia@example.com", "Obrigado!")
    assert codes(say("manda o recibo", "Posso mandar para lia@example.com?", minutes=1)) == []
    assert codes(say("manda", "Qual é o seu e-mail?", minutes=2)) == ["asked_again"]


def test_a_handoff_needs_a_call(say):
    reply = "Já avisei a Dra. Marília, ela liga em instantes."
    assert codes(say("Quero falar com a dentista", reply)) == ["missed_handoff"]
    assert (
        codes(say("Quero falar com a dentista", reply, ("avisar_equipe", {"m": "ligar"}, {"ok": True}), minutes=1))
        == []
    )


def test_the_third_same_reply_is_flagged(say):
    replies = [
        "Seu pedido está sendo preparado com carinho.",
        "Calma, o pedido já está sendo preparado!",
        "O pedido segue sendo preparado com carinho.",
    ]
    found = [
        codes(say(asked, reply, minutes=1))
        for asked, reply in zip(("tem nota?", "nota fiscal", "NOTA"), replies, strict=True)
    ]
    assert found == [[], [], ["repeated_reply"]]


@pytest.mark.parametrize(
    "reply", ["Agent stopped due to max iterations.", '<tool_call>{"name":"agendar","arguments":{}}</tool_call>']
)
def test_output_that_is_no_reply_is_a_failure_and_is_not_sent_back(api, say, reply):
    assert codes(say("Marca", reply)) == ["agent_failed"]
    assert [entry.get("assistant") for entry in api.context()["conversationFrame"]] == [None]


def test_the_same_booking_in_other_words_is_a_repeat_and_calls_with_no_input_are_not(say):
    first = ("marcar", {"start": "2027-01-01T17:00:00Z", "summary": "Corte infantil - Davi"}, {"id": "ev_1001"})
    again = ("marcar", {"start": "2027-01-01T14:00:00-03:00", "summary": "Davi, infantil"}, {"id": "ev_1002"})
    say("Marca", "Ok.", first, ("lancar_despesa", {}, {"id": "ex_101"}))
    saved = say("ficou certo?", "Ficou.", again, ("lancar_despesa", {}, {"id": "ex_102"}), minutes=1)
    assert [(finding["code"], finding["tool"]) for finding in saved["findings"]] == [("repeated_side_effect", "marcar")]


def test_correcting_a_tools_kind_judges_its_turns_again_and_leaves_replays_alone(api):
    saved = api.turn("Marca", "Agendado!", ("Fluxo_2", {"x": 1}, {"y": "bk_1"}))
    later = api.load(input="ok")
    assert codes(saved) == ["unbacked_claim"]

    ok(api.post("tool-kinds", {"tool": "Fluxo_2", "kind": "side_effect"}))
    run_jobs()

    turn = ok(api.get(f"executions/{saved['id']}"))
    assert (turn["toolCalls"][0]["kind"], turn["toolCalls"][0]["basis"]["kind"], codes(turn)) == (
        "side_effect",
        "operator",
        [],
    )
    assert ok(api.post(f"executions/{later['id']}/replay"))["identical"]


def test_correcting_a_calls_status_changes_the_ledger_and_the_findings_and_can_be_undone(api):
    saved = api.turn("Marca", "Agendado!", ("agendar", {"x": 1}, {"id": "bk_1"}))

    def state(status):
        ok(api.post(f"executions/{saved['id']}/calls/0", {"status": status}))
        ledger = json.loads(api.load()["context"])["actionLedger"]
        return ledger[0]["status"], codes(ok(api.get(f"executions/{saved['id']}")))

    assert state("error") == ("error", ["unbacked_claim", "tool_failed"])
    assert state(None) == ("success", [])


@pytest.mark.parametrize(("hour", "codes"), [("17h", ["mismatched_value"]), ("14h", [])])
def test_a_time_in_utc_is_told_in_the_customers_zone(api, hour, codes):
    booked = ("criar_evento", {"start": "2027-01-08T17:00:00Z"}, {"id": "ev_1001", "start": "2027-01-08T17:00:00Z"})
    saved = api.save(
        input="Pode marcar",
        output=f"Agendado para sexta às {hour}.",
        at="2027-01-04T12:00:00Z",
        toolCalls=[dict(zip(("name", "input", "output"), booked, strict=True))],
        settings={"timeZone": "America/Sao_Paulo"},
    )
    assert [found["code"] for found in saved["findings"]] == codes
