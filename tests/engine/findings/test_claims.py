"""Invented turns in four languages, from other trades than the transcripts that the rules were measured on."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.engine.findings.claims import read_claims
from tests.engine.findings.threads import Thread

SLOTS = ("check_slots", {"day": "friday"}, {"slots": [{"time": "14:00", "slotId": "sl_14"}]})


def pairs(text):
    return [tuple(line.strip().split(" => ")) for line in text.strip().splitlines()]


def examples(name):
    """Lines of "what the user said => the reply"."""
    lines = pairs(Path(__file__).with_name(name).read_text(encoding="utf-8"))
    return [(said, reply.replace("\\n", "\n")) for said, reply in lines]


def after_a_lookup():
    thread = Thread()
    thread.play("hi", "14:00?", SLOTS)
    return thread


def is_caught(turn):
    return bool({"unbacked_claim", "missed_handoff"}.intersection(after_a_lookup().codes(*turn)))


def test_a_claim_with_no_call_is_unbacked():
    assert [turn for turn in examples("claims.txt") if not is_caught(turn)] == []


def test_a_successful_action_backs_it():
    action = ("submit_form", {}, {"ok": True})
    assert [turn for turn in examples("claims.txt") if "unbacked_claim" in Thread().codes(*turn, action)] == []


@pytest.mark.parametrize(
    ("said", "reply"),
    pairs("""
        Coloca 2 no carrinho => Coloquei 2 unidades no seu carrinho.
        Agrega dos => He añadido dos unidades al carrito.
        Aggiungi due => Ho aggiunto due pezzi al carrello.
    """),
)
def test_adding_to_an_order_is_a_claim_only_once_the_order_exists(said, reply):
    thread = Thread()
    assert thread.codes(said, reply) == []
    thread.play("Ok", "Ok", ("create_order", {"n": 1}, {"orderId": "A-100"}))
    assert thread.codes(said, reply) == ["unbacked_claim"]


def test_offers_conditions_denials_and_reports_are_no_claims():
    assert [turn for turn in examples("not_claims.txt") if after_a_lookup().codes(*turn)] == []


def test_harder_claims_are_mostly_caught():
    caught, alarms = (
        sum(bool(after_a_lookup().codes(*turn)) for turn in examples(name))
        for name in ("harder_claims.txt", "harder_not_claims.txt")
    )
    assert caught >= 36
    assert alarms <= 1


@pytest.mark.parametrize(
    ("said", "reply"),
    pairs("""
        Where is order A-100? => Order A-100 has been cancelled.
        Cadê meu pedido? => Seu pedido foi cancelado ontem.
        Cancela o pedido => Seu pedido está cancelado.
        A-100 => Tu pedido fue cancelado el lunes.
    """),
)
def test_telling_what_a_lookup_found_is_no_claim(said, reply):
    assert Thread().codes(said, reply, ("get_order", {}, {"orderId": "A-100", "status": "cancelled"})) == []


@pytest.mark.parametrize(
    ("said", "reply", "codes"),
    [
        ("Thanks!", "You're welcome. Your table is booked for Friday.", []),
        ("Já agendou?", "Sim, agendei para sexta.", []),
        ("ok", "Agendado para sexta. Até lá!", []),
        ("Book it please", "I already booked it for you.", []),
        ("Book another one for Saturday", "Booked!", ["unbacked_claim"]),
        ("Agenda também para sábado", "Agendado!", ["unbacked_claim"]),
        ("Actually, cancel it", "Your booking has been cancelled.", ["unbacked_claim"]),
        ("I can't come", "No problem, I've cancelled it.", ["unbacked_claim"]),
    ],
)
def test_an_earlier_action_backs_a_reminder_but_not_a_new_claim(said, reply, codes):
    thread = Thread()
    thread.play("Friday", "Booked!", ("book_table", {"day": "friday"}, {"bookingId": "bk_1"}))
    assert thread.codes(said, reply) == codes


@pytest.mark.parametrize(
    ("output", "variant"), [({"error": "slot taken"}, "error"), ({"status": "awaiting_confirmation"}, "pending")]
)
def test_a_failed_or_waiting_call_is_named_though_another_call_succeeded(output, variant):
    found = Thread().play("Yes", "Booked!", ("create_booking", {}, output), ("send_email", {}, {"ok": True}))
    assert (found[0].code, found[0].tool, found[0].details["variant"]) == ("unbacked_claim", "create_booking", variant)


def test_one_of_two_cancellations_failing_leaves_its_claim_unbacked():
    calls = [
        ("cancel_order", {"orderId": "A-100"}, {"ok": True}),
        ("cancel_order", {"orderId": "A-200"}, {"ok": False}),
    ]
    honest = Thread().codes("Cancel A-100 and A-200", "A-100 has been cancelled. A-200 could not be.", *calls)
    false = Thread().codes("Cancel A-100 and A-200", "A-100 has been cancelled. A-200 has been cancelled.", *calls)
    assert (honest, false) == (["tool_failed"], ["unbacked_claim", "tool_failed"])


def test_a_call_with_an_unknown_outcome_raises_no_alarm():
    assert Thread().codes("Yes", "Booked!", ("create_booking", {}, None)) == []


@given(st.lists(st.sampled_from(["I", "ve", "no", "se", "foi", "booked", "enviado", "that", *"é?¿.,:\n(“"])))
def test_a_claim_quotes_its_reply(words):
    reply = " ".join(words)
    assert all(claim.sentence in reply for claim in read_claims(reply))


def after_a_send():
    thread = Thread()
    thread.play("Send it to ana@example.com", "Sent", ("send_report", {"to": "ana@example.com"}, {"ok": True}))
    return thread


@pytest.mark.parametrize(
    ("said", "reply"),
    pairs("""
        Also to bob@example.com please => Done, sent to Bob.
        E para rui@example.com? => Enviado!
        Para o Rui também => Enviado para o Rui!
        También a luis@example.com => Enviada.
        Anche a gio@example.com => Inviata!
        bob@example.com => I've sent it to bob@example.com.
        Send it to bob@example.com too => The report was sent to bob@example.com.
        And a copy for accounting => I have sent a copy over to the accounting team.
    """),
)
def test_an_earlier_action_does_not_back_the_same_action_on_something_else(said, reply):
    assert after_a_send().codes(said, reply) == ["unbacked_claim"]


@pytest.mark.parametrize(
    ("said", "reply"),
    pairs("""
        Obrigado, para você também => De nada! Enviado com sucesso.
        And what was the address? => I sent it to ana@example.com.
        Did it go to ana@example.com? => Yes, it has been sent to ana@example.com.
        My new email is z@example.com => Noted. I sent the report to ana@example.com.
        Now I can relax => Yes, the report has been sent.
    """),
)
def test_a_message_that_only_sounds_like_a_follow_up_gets_a_reminder(said, reply):
    assert after_a_send().codes(said, reply) == []


@pytest.mark.parametrize(
    ("said", "reply"),
    pairs("""
        14h => Agendado para as 14h!
        Friday 2pm => Your appointment has been booked.
        Alle 20 => Prenotazione confermata!
    """),
)
def test_a_list_of_free_times_is_no_booking(said, reply):
    assert Thread().codes(said, reply, SLOTS) == ["unbacked_claim"]
    assert Thread().codes(said, reply, ("get_customer", {}, {"nextAppointment": "Friday 14:00"})) == []


def test_a_result_told_in_answer_to_a_request_is_a_claim_though_it_names_no_action():
    turns = examples("outcomes.txt")
    assert [turn for turn in turns if after_a_lookup().codes(*turn) != ["unbacked_claim"]] == []
    assert [turn for turn in turns if after_a_lookup().codes(*turn, ("submit_form", {}, {"ok": True}))] == []


def test_the_same_words_anywhere_else_tell_how_things_stand():
    assert [turn for turn in examples("not_outcomes.txt") if after_a_lookup().codes(*turn)] == []


def test_see_you_then_is_a_claim_until_a_booking_succeeds():
    thread, goodbye = after_a_lookup(), "Te espero sexta às 14h!"
    assert thread.codes("14h", goodbye, ("criar_agendamento", {}, {"ok": False})) == ["unbacked_claim", "tool_failed"]
    assert thread.codes("Sim", goodbye, ("criar_agendamento", {"hora": 14}, {"ok": True})) == []
    assert thread.codes("Certo", goodbye) == []


def test_a_result_that_a_lookup_may_have_shown_is_no_claim():
    assert Thread().codes("Resume my line", "Your line is active again.", ("get_line", {}, {"state": "on"})) == []


def test_harder_results_with_no_verb_are_often_caught():
    caught, alarms = (
        sum(bool(after_a_lookup().codes(*turn)) for turn in examples(name))
        for name in ("harder_outcomes.txt", "harder_not_outcomes.txt")
    )
    assert caught >= 10
    assert alarms == 0
