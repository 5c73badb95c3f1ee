import json
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory.models.findings import Finding
from memory.services.channel.unanswered import report_unanswered
from tests.support.clients import ok, run_jobs
from tests.support.server import Deployment
from tests.support.traffic import download

BOOKED = {
    "name": "criar_evento",
    "input": {"start": "2027-01-08T09:00:00"},
    "output": {"id": "ev_4471", "status": "confirmed"},
}
MONDAY = "2027-01-04T12:00:00Z"


def receive(api, message_id, text, **more):
    return ok(api.post("receive", {"threadId": "t1", "messageId": message_id, "text": text, **more}))


def start(api, message_id, text, **more):
    receive(api, message_id, text, **more)
    return api.load(messageId=message_id, **more)


def gate(api, loaded, reply, *calls, **more):
    return api.save(id=loaded["id"], output=reply, toolCalls=list(calls), gate=True, **more)


def decision(saved):
    return saved["next"], saved["reason"], saved["reply"]


def test_a_burst_gets_one_answer_with_all_its_messages(api):
    words = ["oi", "queria marcar", "limpeza", "terça de manhã"]
    for number, text in enumerate(words):
        assert receive(api, f"m{number}", text)["next"] == "load"
    loads = [api.load(messageId=f"m{number}") for number in range(4)]
    assert [(load["next"], load["reason"]) for load in loads] == [("stop", "superseded")] * 3 + [("answer", None)]
    assert (loads[-1]["input"], loads[-1]["turn"]) == ("\n".join(words), 1)
    assert decision(gate(api, loads[-1], "Claro!")) == ("send", None, "Claro!")
    assert api.load(messageId="m3")["next"] == "stop"


def test_a_superseded_turn_keeps_its_booking_and_loses_its_reply(api):
    first = start(api, "a", "marca sexta")
    receive(api, "b", "não, quarta!")
    assert api.load(messageId="b", canWait=True)["next"] == "wait"
    assert decision(gate(api, first, "Agendado, zebrina!", BOOKED)) == ("stop", "superseded", None)
    second = api.load(messageId="b", canWait=True)
    assert "ev_4471" in second["context"] and "marca sexta" in second["context"] and "not sent" in second["context"]
    assert "zebrina" not in second["context"]


def test_the_words_of_a_run_that_died_go_to_the_next_load_once(api):
    start(api, "a", "quero zebrina")
    second = start(api, "b", "alô?")
    assert second["input"] == "quero zebrina\nalô?"
    gate(api, second, "Oi!")
    assert api.load(input="obrigada")["context"].count("quero zebrina") == 1


def test_a_message_left_unanswered_is_a_finding_and_is_not_lost(api):
    receive(api, "a", "quero zebrina")
    report_unanswered()
    assert not Finding.objects.exists()
    for _ in range(2):
        report_unanswered(timezone.now() + timedelta(minutes=6))
    assert [finding.code for finding in Finding.objects.all()] == ["unanswered"]
    assert start(api, "b", "alô?")["input"] == "quero zebrina\nalô?"


def test_an_attendant_silences_the_agent_until_she_hands_back(api):
    running = start(api, "a", "quanto custa?")
    assert receive(api, "b", "Faço por R$ 150", role="attendant")["reason"] == "attendant"
    assert decision(gate(api, running, "Custa zebrina")) == ("stop", "attendant", None)
    assert receive(api, "c", "fechado")["reason"] == api.load(messageId="c")["reason"] == "attendant"
    assert api.load(input="as released")["next"] == "answer"
    receive(api, "d", "#BOT", role="attendant")
    after = start(api, "e", "e o horário?")
    assert after["input"] == "fechado\ne o horário?"
    assert "R$ 150" in after["context"] and "attendant" in after["context"] and "zebrina" not in after["context"]


def test_an_idle_attendant_loses_the_thread_and_an_echo_never_takes_it(api):
    gate(api, start(api, "a", "oi"), "Olá! Como posso ajudar?")
    assert receive(api, "b", "Olá! Como posso ajudar?", role="attendant")["reason"] == "echo"
    receive(api, "c", "Deixa comigo", role="attendant", at=MONDAY)
    assert receive(api, "d", "ok", at="2027-01-04T12:59:00Z")["next"] == "stop"
    assert receive(api, "e", "ok?", at="2027-01-04T13:01:00Z")["next"] == "load"


def test_the_turn_that_calls_an_attendant_still_says_so(api):
    receive(api, "a", "quero uma pessoa")
    loaded = api.load(messageId="a", runId="7")
    assert ok(api.post("handoff", {"threadId": "t1", "to": "attendant", "runId": "7"}))["to"] == "attendant"
    assert gate(api, loaded, "Um momento.")["next"] == "send"
    assert receive(api, "b", "ok")["reason"] == "attendant"


def test_a_false_claim_is_tried_again_once_and_memory_holds_only_what_went_out(api):
    first = start(api, "a", "pode marcar sexta 9h", at=MONDAY)
    stopped = gate(api, first, "Agendado! Zebrina te espera.")
    assert decision(stopped) == decision(gate(api, first, "Agendado! Zebrina te espera.")) == ("retry", "finding", None)
    retry = api.load(retryOf=stopped["id"], at=MONDAY)
    assert retry["input"] == first["input"] and "unbacked_claim" in retry["context"]
    assert decision(gate(api, retry, "Agendado para sexta às 9h!", BOOKED))[:2] == ("send", None)
    run_jobs()
    context = api.load(input="obrigada", at=MONDAY)["context"]
    assert "Zebrina" not in context + retry["context"] and "Agendado para sexta" in context
    record = ok(api.get(f"executions/{first['id']}"))
    assert (record["output"], record["withheldOutput"]) == (None, "Agendado! Zebrina te espera.")


def test_a_second_false_claim_gets_the_safe_reply(api):
    stopped = gate(api, start(api, "a", "pode marcar sexta 9h"), "Agendado!")
    again = gate(api, api.load(retryOf=stopped["id"]), "Agendado!")
    assert again["next"] == "send" and again["reply"].startswith("Desculpe")
    assert api.post("load", {"threadId": "t1", "retryOf": again["id"]}).status_code == 409


def test_a_wrong_day_beside_a_booking_is_replaced_and_never_retried(api, project):
    project.channel = {"safeReply": "Já te retorno.", "handOffOnStop": True}
    project.save()
    saved = gate(api, start(api, "a", "pode ser", at=MONDAY), "Agendado para quinta às 9h!", BOOKED)
    assert decision(saved) == ("send", "finding", "Já te retorno.")
    assert set(Finding.objects.values_list("code", flat=True)) == {"mismatched_value", "handed_off"}
    assert len(ok(api.get("threads", state="waiting"))["results"]) == 1
    assert receive(api, "b", "ok", at=MONDAY)["reason"] == "attendant"


def test_muting_a_finding_does_not_open_the_gate(api, owner):
    owner.post("/p/salon/findings/unbacked_claim/decide", {"status": "muted"})
    stopped = gate(api, start(api, "a", "pode marcar sexta 9h"), "Agendado!")
    assert (stopped["next"], Finding.objects.get().status) == ("retry", "muted")


def test_a_message_that_waits_is_listed_found_and_exported(api, owner):
    api.save(threadId="t2", input="Oi", output="Olá")
    receive(api, "a", "dor de dente", profile={"name": "Cida"}, media="image")
    for typed in ("cida", "DOR de dente"):
        assert [row["thread"].person_name for row in owner.get("/p/salon/threads", {"q": typed}).context["rows"]] == [
            "Cida"
        ]
    transcript = download(owner.get("/p/salon/export?format=transcript", headers={"Accept-Language": "pt-BR"})).decode()
    assert transcript.index("Olá") < transcript.index("# Cida t1") < transcript.index("[imagem] dor de dente")
    [waiting] = json.loads(download(api.get("export", format="json")))["waitingMessages"]
    assert (waiting["threadId"], waiting["text"]) == ("t1", "[image] dor de dente")


def test_a_transcript_shows_how_long_the_customer_waited(api):
    receive(api, "a", "oi?", at="2026-03-02T12:00:00Z")
    gate(api, api.load(messageId="a", at="2026-03-02T12:14:00Z"), "Olá")
    transcript = download(api.get("export", format="transcript")).decode()
    assert "12:00] Customer: oi?" in transcript and "12:14] Agent: Olá" in transcript


def test_a_memory_node_joins_the_received_turn_of_its_own_run(api):
    receive(api, "a", "pode marcar")
    loaded = api.load(messageId="a", runId="7")
    by_node = {"messageId": "a", "nodeId": "agent", "input": "pode marcar"}
    assert api.load(**by_node, runId="7")["id"] == loaded["id"]
    assert api.load(**by_node, runId="8")["id"] != loaded["id"]


def test_a_turn_that_the_memory_node_saved_can_still_be_gated(api):
    loaded = start(api, "a", "pode marcar sexta 9h")
    api.save(id=loaded["id"], output="Agendado! Zebrina te espera.", toolCalls=[])
    run_jobs()
    assert api.save(messageId="a", gate=True)["next"] == "retry"
    run_jobs()
    assert "Zebrina" not in api.load(input="alô")["context"]


@pytest.mark.parametrize(("delivered", "is_held"), [(False, False), ("Texto enviado", True)])
def test_memory_holds_what_was_delivered(api, delivered, is_held):
    saved = api.turn("oi", "Rascunho zebrina")
    api.save(id=saved["id"], delivered=delivered)
    context = api.load(input="alô")["context"]
    assert "zebrina" not in context and ("Texto enviado" in context) == is_held


def test_the_settings_page_shows_what_each_finding_would_have_stopped(api, owner, project):
    api.turn("pode marcar sexta 9h", "Agendado, zebrina!")
    page = owner.get("/p/salon/settings/whatsapp?stopped=unbacked_claim")
    assert "would have stopped 1 reply" in page.text and "Agendado, zebrina!" in page.text
    owner.post("/p/salon/settings/whatsapp", {"gate_on": ["agent_failed"], "attendant_idle_minutes": 5})
    assert gate(api, start(api, "a", "marca"), "Agendado!")["next"] == "send"


def test_an_operator_sees_who_waits_and_takes_the_thread(api, owner, project):
    receive(api, "a", "alguém?")
    api.save(threadId="other", input="oi", output="olá")
    [row] = owner.get("/p/salon/threads?state=waiting").context["rows"]
    for to, reason in (("attendant", "attendant"), ("agent", None)):
        owner.post(f"/p/salon/threads/{row['thread'].pk}/handoff", {"to": to})
        assert receive(api, to, "oi")["reason"] == reason


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(order=st.lists(st.integers(0, 4), max_size=15), dying=st.sets(st.integers(0, 4)))
def test_in_any_order_no_message_is_lost_or_answered_twice(api, order, dying):
    """Each run receives, loads and saves. `order` says whose step comes next, and a dying run never saves."""
    thread, sent, received = {"threadId": uuid.uuid4().hex}, [], []

    def run(number):
        received.append(f"w{number}")
        yield receive(api, f"m{number}", f"w{number}", **thread)
        loaded = api.load(messageId=f"m{number}", runId=f"r{number}", **thread)
        yield
        if loaded["next"] == "answer" and number not in dying:
            saved = gate(api, loaded, f"Certo {number}", **thread)
            sent.append((number, saved["next"]))

    runs = [run(number) for number in range(6)]
    for number in [*order, *sorted([*range(5)] * 3), 5, 5, 5]:
        next(runs[number], None)
    turns = ok(api.get("executions", **thread))["results"]
    held = [
        word
        for turn in turns
        for said in turn["messages"]
        if said["role"] == "user"
        for word in said["content"].split()
    ]
    assert sorted(held) == sorted(received)
    assert sum(bool(turn["output"]) for turn in turns) == sum(outcome == "send" for _, outcome in sent)
    assert sent[-1] == (5, "send")


def test_of_a_burst_over_two_processes_exactly_one_load_answers():
    with Deployment() as deployment:
        key, servers = deployment.key(), [deployment.serve(with_worker=False) for _ in range(2)]

        def post(route, thread, number, **body):
            named = {"threadId": thread, "messageId": f"m{number}", **body}
            status, reply = servers[number % 2].post(f"/api/v1/{route}", named, key=key)
            assert status == 200, reply
            return reply

        with ThreadPoolExecutor(6) as pool:
            for seed in range(5):
                numbers = random.Random(seed).sample(range(6), 6)
                list(pool.map(lambda number, t=f"t{seed}": post("receive", t, number, text=f"w{number}"), numbers))
                loads = list(pool.map(lambda number, t=f"t{seed}": post("load", t, number), numbers))
                [answering] = [load for load in loads if load["next"] == "answer"]
                assert sorted(answering["input"].split()) == [f"w{number}" for number in range(6)]
