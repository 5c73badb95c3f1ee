"""The examples are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.engine.records import ToolCall
from memory.engine.tools.judge import judge_call
from memory.engine.values import compact
from tests.engine.saves import judged, likely_json

READS = """
    getOrderDetails find_user_id_by_email list_all_product_types crm.contacts.search order_status refund_policy
    book_search Calculator think can_send_mms run_speed_test preview_refund transfer_history check_in_status
    Get_many_events_in_Google_Calendar get_transfer_limit validate_promo track_package Supabase_Vector_Store
    consultar_saldo buscarHorários consulta_cep busca_reserva verificar_pagamento status_pedido base_conhecimento
    obtener_factura consultar_cita estado_envio cerca_volo verifica_disponibilita leggi_ordine stato_prenotazione
    check_payment_request generate_summary get_bills_for_customer query_orders list_scheduled_transfers
"""
SIDE_EFFECTS = """
    createBooking modify_pending_order_items return_delivered_order_items exchange_delivered_order_items add_to_cart
    charge book make_label update_status set_shipping_option toggle_roaming refuel_data suspend_line reboot_device
    mailing_list_subscribe get_or_create_contact search_and_book Send_a_message_in_Gmail request_refund check_in
    freeze_card schedule_appointment order_create transfer_to_human_agents redeem_loyalty_points issue_refund
    agendar_consulta agenda_consulta criarOrçamento atualiza_status gerar_boleto enviar_pix cancelamento_plano
    crear_cita anular_pedido bloquear_tarjeta prenota_tavolo annulla_ordine invia_bonifico aggiorna_stato
    book_test_drive schedule_review file_claim place_order pay_balance transfer_balance order_lab_test book_slots
"""


def test_the_verb_of_a_name_gives_its_kind_in_four_languages():
    assert [name for name in READS.split() if judged(name).kind != "read"] == []
    assert [name for name in SIDE_EFFECTS.split() if judged(name).kind != "side_effect"] == []


@pytest.mark.parametrize(
    ("name", "input", "output", "kind"),
    [
        ("run_sql", {"sql": "SELECT * FROM t WHERE note = '; delete from t'"}, [], "read"),
        ("query_db", {"query": "-- fix\nUPDATE orders SET paid = true"}, [], "side_effect"),
        ("Postgres", {"query": "with x as (delete from t returning *) select 1"}, [], "side_effect"),
        ("search_docs", {"query": "update my address"}, [], "read"),
        ("HTTP_Request1", {"method": "POST"}, {}, "side_effect"),
        ("HTTP_Request1", {"method": "GET"}, {"status": "sent"}, "read"),
        ("HTTP_Request1", {"cep": "01001000"}, {"city": "São Paulo"}, "read"),
        ("HTTP_Request1", {"name": "Ana"}, {"statusCode": 201, "body": {"id": 4}}, "side_effect"),
        ("Google_Calendar", {"Start": "2027-01-12", "Summary": "Corte"}, {"id": "e1"}, "side_effect"),
        ("Google_Calendar", {"After": "2027-01-12"}, [{"id": "e1", "status": "confirmed"}], "read"),
        ("Gmail", {"To": "rui@example.com", "Message": "Oi"}, {"id": "m1"}, "side_effect"),
        ("manage_booking", {"action": "list"}, [], "read"),
        ("pedidos", {"acao": "cancelar"}, {}, "side_effect"),
        ("crm", {"nome": "Ana"}, "Contato criado com sucesso", "side_effect"),
    ],
)
def test_the_payload_gives_the_kind_when_the_name_does_not(name, input, output, kind):
    assert judged(name, input, output).kind == kind


def test_an_operator_outranks_the_caller_who_outranks_the_name():
    call = ToolCall("get_ticket", kind="side_effect")
    assert judge_call(call, {}).kind == "side_effect"
    assert judge_call(call, {"get_ticket": "read"}).kind == "read"


@pytest.mark.parametrize(
    ("output", "error"),
    [
        ('[{"error":"Not found"}]', "Not found"),
        ('There was an error: "gateway down"', 'There was an error: "gateway down"'),
        ({"isError": True, "content": [{"type": "text", "text": "order locked"}]}, "order locked"),
        ({"success": False, "message": "Sem saldo", "data": None}, "Sem saldo"),
        ({"error": {"code": 7, "message": "Quota"}}, "Quota"),
        ({"statusCode": 422, "body": {"detail": "Bad date"}}, "Bad date"),
        ({"status": "declined", "reason": "Card expired"}, "Card expired"),
        ({"payment": {"status": "recusado"}}, "status: recusado"),
        ({"esito": "KO"}, "esito: KO"),
        ({"erro": True, "mensagem": "CPF inválido"}, "CPF inválido"),
        ("Não foi possível concluir", "Não foi possível concluir"),
        ("No se pudo realizar el pago", "No se pudo realizar el pago"),
        ("Order not found", "Order not found"),
    ],
)
def test_a_failure_is_recognised_with_its_own_words(output, error):
    call = judged("pay_order", {}, output)
    assert (call.status, call.error) == ("error", error)


@pytest.mark.parametrize(
    ("name", "input", "output", "status"),
    [
        ("pay", {}, {"ok": True, "error": None, "errors": []}, "success"),
        ("pay", {}, "", "unknown"),
        ("pay", {}, "[{}]", "unknown"),
        ("pay", {}, {"statusCode": 204, "body": ""}, "success"),
        ("pay", {}, {"status": "preview", "fee": 2}, "pending"),
        ("pay", {}, {"status": "aguardando_confirmação"}, "pending"),
        ("pay", {}, {"status": "pending", "paymentId": "p1"}, "success"),
        ("pay", {}, {"status": "pending"}, "pending"),
        ("pay", {}, {"requiresConfirmation": True}, "pending"),
        ("pay", {"confirm": False}, {"fee": 2}, "pending"),
        ("pay", {"dry_run": True}, {"status": "paid"}, "success"),
        ("change_address", {}, {"orderId": "o1", "status": "pending", "items": [{"sku": "a"}]}, "success"),
        ("reject_claim", {}, {"status": "rejected"}, "success"),
        ("set_state", {"state": "failed"}, {"status": "failed"}, "success"),
        ("cancel_order", {}, {"status": "cancelled"}, "success"),
        ("open_ticket", {}, "Ticket 12 opened. Subject: cannot log in", "success"),
        ("get_payment", {}, {"paymentId": "p1", "status": "failed"}, "success"),
        ("get_job", {}, {"id": 4, "status": "error", "error": "Disk full"}, "success"),
        ("get_order", {}, {"status": "pending"}, "success"),
        ("get_order", {}, {"status": "error", "message": "Down"}, "error"),
        ("get_order", {}, "Error: no such order", "error"),
        ("search_faq", {}, "Error codes are listed in the manual.", "success"),
        ("search_faq", {}, [], "success"),
    ],
)
def test_the_status_is_the_calls_and_not_that_of_the_record_it_returned(name, input, output, status):
    assert judged(name, input, output).status == status


def test_a_stated_status_stands_but_run_datas_success_only_says_that_the_node_ran():
    assert judged("pay", {}, {"error": "Locked"}, status="success").status == "success"
    assert judged("pay", {}, {"error": "Locked"}, status="success", from_run_data=True).status == "error"
    assert judged("pay", {}, None, status="success", from_run_data=True).status == "success"


def test_the_input_hash_ignores_key_order():
    first = judged("charge", {"order": "P-77", "pay": {"cents": 9900, "by": "pix"}})
    assert first.input_hash == judged("charge", {"pay": {"by": "pix", "cents": 9900.0}, "order": "P-77"}).input_hash
    assert first.input_hash != judged("charge", {"order": "P-78", "pay": {"cents": 9900, "by": "pix"}}).input_hash


def test_the_tools_own_time_is_read_from_the_envelope():
    assert judged("get", {}, '[{"data":{"a":1},"timestamp":"2027-01-10T12:00:00Z"}]').tool_timestamp.day == 10


def test_half_an_emoji_in_a_tools_json_string_is_replaced_with_a_warning():
    call = judged("get_note", {}, r'{"text":"Obrigada \ud83d"}')
    assert call.parsed == {"text": "Obrigada \ufffd"}
    assert "U+FFFD" in call.warnings[0]


@given(st.sampled_from(["pay", "get", "HTTP", "1"]), likely_json, likely_json)
def test_any_call_can_be_judged_and_stored(name, input, output):
    call = judged(name, input, output)
    assert compact(call.parsed)
    assert not call.error or call.status == "error"


@pytest.mark.parametrize(
    ("name", "output", "status"),
    [
        ("book_table", {"booked": False}, "error"),
        ("apply_promo", {"applied": False, "reason": "expired"}, "error"),
        ("add_to_cart", {"status": "out_of_stock"}, "error"),
        ("cancel_order", {"cancelled": True, "refunded": False}, "success"),
        ("book_table", {"booked": False, "requiresConfirmation": True}, "pending"),
    ],
)
def test_a_result_that_denies_the_tools_own_verb_is_an_error(name, output, status):
    assert judged(name, {}, output).status == status


@pytest.mark.parametrize(
    "output",
    [
        *["Horário já ocupado", "Não há horários disponíveis", "Não consegui agendar", "Agendamento não realizado"],
        *["O agendamento não foi criado", "Desculpe, ocorreu um erro", "Slot already taken", "No fue posible reservar"],
        {"message": "Horário já está reservado"},
        {"message": "Horário indisponível", "id": None},
        [{"output": "Erro ao criar agendamento"}],
        {"status": "ocupado"},
        {"status": False, "message": "Tente outro dia"},
        {"success": "False"},
    ],
)
def test_a_refusal_in_everyday_words_is_an_error(output):
    assert judged("criar_agendamento", {}, output).status == "error"


@pytest.mark.parametrize(
    ("name", "input", "output"),
    [
        ("criar_pedido", {}, {"id": 5, "status": "nao_pago"}),
        ("create_task", {}, {"id": 5, "status": "Not started"}),
        ("create_task", {}, {"id": 5, "error": {"code": 0, "message": ""}}),
        ("criar_pedido", {}, {"id": 5, "erro": "nenhum"}),
        ("criar_pedido", {}, "Pedido 5 criado, ainda não pago"),
        ("cancel_order", {}, "Order cancelled, card not charged"),
        ("enviar_aviso", {"texto": "Não foi possível entregar"}, {"message": "Não foi possível entregar"}),
        ("disable_alerts", {}, {"status": False}),
        ("get_log_line", {}, {"text": "Error: disk full"}),
    ],
)
def test_words_that_only_sound_like_a_refusal_are_no_error(name, input, output):
    assert judged(name, input, output).status == "success"
