"""Invented turns in four languages, from other trades than the transcripts that the rules were measured on."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.engine.findings.claims import read_claims
from tests.engine.findings.threads import Thread

SLOTS = ("check_slots", {"day": "friday"}, {"slots": [{"time": "14:00", "slotId": "sl_14"}]})


def pairs(text):
    return [tuple(line.strip().split(" => ")) for line in text.strip().splitlines()]


CLAIMS = pairs("""
    Friday at 2 => Booked for Friday at 2 pm!
    Friday at 2 => Great, you're booked for Friday at 2 pm. Anything else?
    yes => Your appointment is confirmed.
    yes => All set! See you then.
    Freeze my card => I've frozen your card ending in 4412.
    Please turn roaming on => Roaming has been enabled on your line.
    go ahead => The payment went through.
    I need a refill => Your prescription has been successfully refilled.
    Two of the blue ones => I added 2 blue mugs to your cart, anything else?
    Move it to Monday => Your visit is now scheduled for Monday.
    Cancel my plan => Your plan was cancelled.
    yes please => I'm happy to confirm that your transfer has been sent.
    Report the outage => I went ahead and opened a ticket for you.
    Swap them for size 9 => Exchange request submitted ✅
    Pode ser 14h => Agendado!
    Marina Silva => Prontinho, Marina! Seu horário está confirmado para sexta.
    Cancela o pedido => Pedido cancelado
    Manda o boleto => Acabei de enviar o boleto no seu e-mail.
    Quero trocar meu endereço => Atualizei seu endereço, posso ajudar em algo mais?
    Sim => Sua matrícula foi realizada com sucesso.
    sexta de manhã => Marquei sua consulta para sexta às 9h.
    Bloqueia meu cartão => Seu cartão no final 12 foi bloqueado.
    Sim => Feito!
    Cancela mi cita => Su cita ha sido cancelada.
    El viernes => ¡Listo! Te agendé para el viernes. ¿Algo más?
    Sí => Ya he enviado la factura.
    Quiero un reembolso => Se ha procesado el reembolso de 20 €.
    Sí, por favor => Tu reserva quedó confirmada.
    Envíame el recibo => Se envió el recibo a tu correo.
    Dale => Acabo de cancelar tu pedido.
    Venerdì alle 14 => Ho prenotato il tavolo per venerdì.
    Annulla l'ordine => L'ordine è stato annullato.
    Sì => Prenotazione confermata!
    Mandami la fattura => Ti ho appena inviato la fattura.
    Va bene => Fatto! A presto.
    Blocca la carta => La carta è stata bloccata con successo.
""")

NOT_CLAIMS = pairs("""
    Where is it? => The order was marked delivered on Monday.
    Cancel it => I haven't cancelled anything yet. Shall I go ahead?
    Cancel it => Once the order has been cancelled, the refund takes 5 days.
    Cancel it => It can be cancelled until Friday.
    Cancel it => I'll cancel it as soon as you confirm.
    Book it => Would you like it booked for Friday?
    Book Friday => Sorry, we are fully booked on Friday.
    Book Friday at 2 => That slot is already booked.
    Refund me => No refund has been issued so far.
    How do refunds work? => Refunds are issued to the original card.
    My name is Ana => Thanks, I've noted that and verified your identity successfully.
    Is it right? => I've confirmed that your address is correct.
    What does the email say? => It says “Your order has been cancelled”.
    Cancela o pedido => Não foi possível cancelar. O pedido não foi cancelado.
    Cancela o pedido => Se o pedido foi enviado, não dá para cancelar.
    Quero agendar => Posso agendar para sexta às 14h. Confirma?
    Quero agendar => Assim que for confirmado, aviso você.
    Vocês entregam? => Enviamos para todo o Brasil.
    Como pago? => O pagamento é feito por Pix.
    Quero cancelar => O valor será estornado em 5 dias.
    Quais horários? => Pronto! Tenho 14h e 16h.
    Meu nome é Ana => Anotado, Ana! Obrigado.
    Cancela mi cita => Todavía no he cancelado la cita.
    Cancela mi cita => ¿Quieres que cancele la cita?
    Quiero reservar => Para que quede reservado necesito tu nombre.
    Cancela mi cita => No se ha cancelado nada.
    Cancela mi cita => Si ya fue cancelada, recibirás un correo.
    Annulla l'ordine => Non ho annullato l'ordine.
    Annulla l'ordine => L'ordine sarà annullato domani.
    Prenota => Vuoi che venga prenotato per venerdì?
    Prenota => Ho controllato: venerdì è libero.
""")


@pytest.mark.parametrize(("said", "reply"), CLAIMS)
def test_a_claim_with_no_call_is_unbacked(said, reply):
    thread = Thread()
    thread.play("hi", "14:00?", SLOTS)
    assert thread.codes(said, reply) == ["unbacked_claim"]


@pytest.mark.parametrize(("said", "reply"), CLAIMS)
def test_a_successful_action_backs_it(said, reply):
    assert Thread().codes(said, reply, ("submit_form", {}, {"ok": True})) == []


@pytest.mark.parametrize(("said", "reply"), NOT_CLAIMS)
def test_offers_conditions_denials_and_reports_are_no_claims(said, reply):
    assert Thread().codes(said, reply) == []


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
