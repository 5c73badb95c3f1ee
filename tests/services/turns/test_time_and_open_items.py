"""What a customer said, when they said it, and what is still open."""

import json
from datetime import datetime, timedelta

import pytest

from memory.engine.values import compact
from memory.models.executions import Load
from tests.support.clients import ok, run_jobs

START = datetime.fromisoformat("2027-03-08T10:00:00-03:00")
MENU = [{"id": f"pz_{n:03}", "nome": f"Pizza {n}", "preco": 40 + n} for n in range(21)]


@pytest.fixture(autouse=True)
def in_sao_paulo(project):
    project.settings = {"timeZone": "America/Sao_Paulo"}
    project.save()


def after(**span):
    return (START + timedelta(**span)).isoformat()


def booking(event_id, **span):
    start = after(**span)
    return ("criar_evento", {"start": start}, {"id": event_id, "status": "confirmed", "start": {"dateTime": start}})


def test_a_first_load_has_the_local_date_weekday_and_time(api):
    sent = api.context(at="2027-03-09T01:00:00Z")

    assert sent["freshness"]["now"] == "Monday 2027-03-08 22:00 -03:00 America/Sao_Paulo"


def test_an_old_offer_has_its_day_and_the_silence_shows(api):
    api.turn("Tem horário?", "Posso confirmar amanhã às 15h?", at=after())

    sent = api.context(input="pode confirmar sim", at=after(days=9))

    assert sent["conversationFrame"][0]["at"] == "Mon 2027-03-08 10:00"
    assert sent["freshness"]["sinceLastMessage"] == "9 days"


def test_turns_go_in_the_order_said_and_keep_their_numbers(api):
    api.save(input="segunda", output="b", at=after(minutes=1))
    api.save(input="primeira", output="a", at=after())

    frame = api.context(at=after(minutes=2))["conversationFrame"]

    assert [(entry["turn"], entry["user"]) for entry in frame] == [(2, "primeira"), (1, "segunda")]


def test_a_state_that_can_change_is_never_offered_for_reuse(api):
    api.turn("Paguei", "Ainda pendente.", ("consultar_pix", {"id": "pay_77"}, {"status": "PENDING"}), at=after())

    sent = api.context(input="o pagamento foi confirmado?", at=after(minutes=45))

    assert "toolReuseGuard" not in sent


def test_nothing_that_the_customer_said_is_cut_while_there_is_room(api):
    said = "[áudio] " + "então, deixa eu explicar direitinho, " * 20 + "tenho um cachorro e não tenho fiador"
    api.save(input=said, output="Certo.", at=after())
    for n in range(120):
        api.save(input=f"e o imóvel {n}?", output="Vou ver.", at=after(minutes=n + 1))

    assert said in compact(api.context(input="ok", at=after(hours=3)))


def test_the_customers_choices_outlast_the_menu(api):
    api.turn("manda o cardápio", "Aqui está.", ("buscar_cardapio", {}, MENU), at=after())
    for n, said in enumerate(["meia calabresa meia frango", "sem cebola", "Rua das Acácias 120, ap 31", "pix"]):
        api.turn(said, "Anotado, algo mais que eu possa fazer por você hoje? " * 3, at=after(minutes=n + 1))

    sent = api.load(input="pode fechar", at=after(minutes=6), settings={"maxChars": 1000})["context"]

    assert all(words in sent for words in ("meia calabresa", "sem cebola", "Acácias 120"))


def test_a_booking_keeps_its_day_hour_service_and_price_in_a_small_context(api):
    given = {"date": "2027-03-12", "time": "14:30", "service": "manicure"}
    api.turn("Marca", "Ok", ("create_booking", given, {"bookingId": "bk_1", **given, "price": 85}), at=after())

    sent = api.load(at=after(hours=25), settings={"maxChars": 700})["context"]

    assert all(value in sent for value in ("2027-03-12", "14:30", "manicure", "85"))


@pytest.mark.parametrize("later", [{"threadId": "t1"}, {"threadId": "t2"}])
def test_a_booking_still_ahead_carries_over_a_close_and_to_the_next_thread(api, later):
    api.turn("Marca", "Ok", booking("ev_ahead1", days=20), booking("ev_over22", days=1), at=after(), contactId="ana")
    ok(api.post("close", {"threadId": "t1"}))

    loaded = api.load(input="preciso desmarcar", at=after(days=5), contactId="ana", **later)

    [action] = json.loads(loaded["context"])["actionLedger"]
    assert (action["ids"], action["when"], action["open"]) == ({"evento.id": "ev_ahead1"}, "Sun 2027-03-28 10:00", True)
    assert "ev_over22" not in loaded["context"]
    assert ok(api.post(f"executions/{loaded['id']}/replay"))["identical"]


def test_what_was_cancelled_paid_forgotten_or_another_clients_does_not_carry_over(api):
    charge = ("criar_cobranca", {"valor": 90}, {"id": "pay_501", "status": "PENDING"})
    api.turn(
        "Marca",
        "Ok",
        booking("ev_gone11", days=20),
        booking("ev_secret9", days=21),
        charge,
        at=after(),
        contactId="ana",
    )
    cancel = ("cancelar_evento", {"eventId": "ev_gone11"}, {"success": True})
    paid = ("consultar_cobranca", {"id": "pay_501"}, {"id": "pay_501", "status": "RECEIVED"})
    api.turn("Cancela", "Ok", cancel, paid, at=after(hours=1), contactId="ana")
    ok(api.post("facts", {"threadId": "t1", "action": "forget", "value": "ev_secret9"}))
    api.turn("Marca", "Ok", booking("ev_other33", days=20), at=after(), contactId="ana", namespace="other")

    sent = api.load(threadId="t2", contactId="ana", at=after(days=1))["context"]

    assert not [value for value in ("ev_gone11", "pay_501", "ev_secret9", "ev_other33") if value in sent]


def test_erasing_a_thread_takes_what_it_carried_over_out_of_stored_contexts(api):
    api.turn("Marca", "Ok", booking("ev_ahead1", days=20), at=after(), contactId="ana")
    api.turn("Oi", "Olá", at=after(days=1), contactId="ana", threadId="t2")
    assert "ev_ahead1" in Load.objects.get(execution__thread__external_id="t2").context

    ok(api.post("erase", {"threadId": "t1"}))

    load = Load.objects.get()
    assert "ev_ahead1" not in compact([load.context, load.moment, load.visual, load.manifest])


def test_a_booking_far_back_is_sent_while_it_lies_ahead(api):
    api.turn("Marca para dezembro", "Ok", booking("ev_far777", days=250), at=after())
    for day in range(1, 100):
        api.save(
            input="Marca",
            output="Ok",
            at=after(days=day),
            toolCalls=[dict(zip(("name", "input", "output"), booking(f"ev_{day:05}", days=day + 1), strict=True))],
        )

    assert "ev_far777" in api.load(input="e aquela?", at=after(days=120), settings={"maxChars": 2000})["context"]


def test_an_earlier_thread_that_was_never_closed_is_counted_and_listed_with_its_actions(api):
    api.turn("Marca", "Ok", booking("ev_ahead1", days=20), at=after(), contactId="ana")

    assert api.context(threadId="t2", contactId="ana", at=after(days=1))["previousConversations"] == 1
    [earlier] = ok(api.post("history", {"threadId": "t2", "contactId": "ana"}))["results"]
    assert [(action["tool"], action["ids"]) for action in earlier["actions"]] == [
        ("criar_evento", {"evento.id": "ev_ahead1"})
    ]


def test_an_older_message_that_matches_brings_its_reply_and_its_ids(api):
    api.turn("Quero clareamento", "Fica para sábado.", booking("ev_white5", days=1), at=after())
    for n in range(30):
        api.save(input=f"obrigada {n}", output="De nada.", at=after(minutes=n + 1))
    run_jobs()

    found = compact(api.context(input="como ficou o clareamento?", at=after(days=3))["recentHighlights"])

    assert "Fica para sábado." in found and "ev_white5" in found


def test_a_result_is_dated_by_its_own_stamp(api):
    stamped = ("ver_estoque", {"sku": "A-1"}, {"timestamp": after(days=-6), "data": {"quantidade": 3}})
    saved = api.turn("Tem?", "Tem.", stamped, ("ver_loja", {}, {"aberta": True}), at=after())

    rows = api.context(at=after(minutes=1))["toolEvidence"]["rows"]

    assert [row[1] for row in rows] == ["Tue 2027-03-02 10:00", "10:00"]
    assert saved["toolCalls"][1]["toolTimestamp"] is None


@pytest.mark.parametrize("thread", ["t1", "t2"])
def test_a_reset_drops_an_open_booking_in_every_thread_of_the_contact(api, thread):
    api.turn("Marca", "Agendado!", booking("ev_8001", days=5), at=after(), contactId="ana")
    ok(api.post("facts", {"threadId": "t1", "action": "reset"}))

    assert "ev_8001" not in api.load(threadId=thread, contactId="ana", at=after(days=1))["context"]
