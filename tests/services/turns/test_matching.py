"""Which execution a load or a save belongs to."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from memory.models.executions import Execution
from tests.support.clients import Api, ok

CHARGE = {"name": "charge", "input": {"order": "P-77"}, "output": {"chargeId": "ch_1"}}
TURN = {"input": "Sim", "output": "Feito", "toolCalls": [CHARGE]}


@pytest.mark.parametrize("name", ["messageId", "runId"])
def test_a_retried_save_gives_one_turn(api, name):
    first, second = api.save(**TURN, **{name: "m1"}), api.save(**TURN, **{name: "m1"})
    assert (second["id"], second["status"], second["matchedBy"]) == (first["id"], "duplicate", name)
    assert second["visual"]["save"]["status"] == "duplicate"
    assert len(second["toolCalls"]) == 1


def test_an_idempotency_key_stands_for_a_message_id(api):
    replies = [ok(api.post("save", {"threadId": "t1", **TURN}, headers={"Idempotency-Key": "k"})) for _ in range(2)]
    assert [reply["status"] for reply in replies] == ["saved", "duplicate"]


def test_with_no_id_nothing_is_deduplicated(api):
    assert [api.save(**TURN)["turn"] for _ in range(2)] == [1, 2]


def test_a_message_id_cannot_name_two_messages(api):
    api.save(**TURN, messageId="m1")
    assert api.post("save", {"threadId": "t1", "messageId": "m1", "input": "Não"}).status_code == 409


def test_an_id_from_another_thread_is_a_conflict_and_from_another_project_unknown(api, other_api):
    loaded = api.load(threadId="other")
    assert api.post("save", {"threadId": "t1", "id": loaded["id"], **TURN}).status_code == 409
    assert other_api.post("save", {"threadId": "other", "id": loaded["id"], **TURN}).status_code == 404


def test_another_reply_in_the_same_run_is_a_new_attempt(api):
    api.save(runId=7, input="Oi", output="Olá")
    assert api.save(runId=7, input="Oi", output="Bom dia")["turn"] == 2


def test_two_agents_in_one_run_keep_their_own_turns(api):
    first, second = api.load(runId=7, nodeId="a", input="Oi"), api.load(runId=7, nodeId="b", input="Oi")
    assert api.save(runId=7, nodeId="a", input="Oi", output="A")["id"] == first["id"] != second["id"]


def test_a_save_joins_the_newest_recent_load_that_it_does_not_contradict(api):
    asked, _ = api.load(input="Oi"), api.load(input="Tchau")
    saved = api.save(input="Oi", output="Olá")
    assert (saved["id"], saved["matchedBy"]) == (asked["id"], "recentLoad")

    Execution.objects.update(loaded_at=timezone.now() - timedelta(minutes=16))
    assert api.save(input="Tchau", output="Até")["matchedBy"] == "new"


def test_loading_again_in_the_same_run_returns_the_stored_context(api):
    first = api.load(runId=7, input="Oi")
    api.save(input="Outra", output="Coisa")
    again = api.load(runId=7, input="Oi")
    assert (again["id"], again["context"]) == (first["id"], first["context"])


def test_a_redelivered_message_is_already_answered_once_it_has_a_reply(api):
    api.save(messageId="m1", input="Oi", error="model down")
    assert api.load(messageId="m1", input="Oi")["alreadyAnswered"] is False
    api.save(messageId="m1", input="Oi", output="Olá")
    assert api.load(messageId="m1", input="Oi")["alreadyAnswered"] is True


def test_a_later_save_adds_what_is_missing_and_findings_are_worked_out_again(api):
    first = api.save(runId=7, input="Pode cobrar", output="Pagamento realizado com sucesso!", toolCalls=[])
    assert [finding["code"] for finding in first["findings"]] == ["unbacked_claim"]

    merged = api.save(runId=7, toolCalls=[CHARGE], tags=["late"])
    assert (merged["status"], merged["findings"], len(merged["toolCalls"])) == ("merged", [], 1)
    assert "ch_1" in api.load()["context"]
    assert [row["id"] for row in ok(api.get("executions", q="ch_1", tag="late"))["results"]] == [first["id"]]


def test_run_data_overrides_what_the_agent_reported(api):
    first = api.save(runId=7, **TURN)
    truth = {**CHARGE, "output": None, "status": "error", "error": "card declined", "source": "runData"}
    merged = api.save(id=first["id"], toolCalls=[truth])
    assert [(call["status"], call["error"]) for call in merged["toolCalls"]] == [("error", "card declined")]


def test_a_second_reply_to_a_saved_execution_is_not_lost(api):
    first = api.save(**TURN)
    assert api.save(id=first["id"], output="Outra")["warnings"]
    stored = ok(api.get(f"executions/{first['id']}"))
    assert (stored["output"], stored["otherOutputs"]) == ("Feito", ["Outra"])


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("retried", "turns"), [(False, 20), (True, 1)])
def test_twenty_saves_at_once(api, retried, turns):
    def save(number):
        try:
            return Api(api.token).save(**TURN, messageId="m" if retried else f"m{number}", contactId="ana")["turn"]
        finally:
            connection.close()

    with ThreadPoolExecutor(10) as pool:
        assert set(pool.map(save, range(20))) == set(range(1, turns + 1))
    assert Execution.objects.count() == turns
