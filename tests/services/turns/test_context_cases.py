"""Faults that users of other memories reported, as far as the context goes."""

import json
from unittest.mock import ANY

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.engine.settings import PRESETS, Settings
from memory.engine.snapshot import Outside
from memory.engine.values import compact
from memory.models.executions import Execution
from memory.models.threads import Thread
from memory.services.threads.snapshots import Moment, read_snapshot, span_now

DOCUMENT = [{"pageContent": "Haircut: serviceId svc_100, 45 minutes.", "metadata": {"source": "catalogue"}}]


def call(name, given, output):
    return {"name": name, "input": given, "output": output}


def test_an_id_outlives_forty_turns_of_small_talk_with_its_source(api):
    api.turn("Who is free?", "Bia is.", ("check_slots", {}, {"slots": [{"providerId": "prv_481"}]}))
    for n in range(40):
        api.save(input=f"Nice weather {n}", output="It is.", toolCalls=[])

    for preset in PRESETS:
        facts = api.context(input="Book her", settings={"preset": preset})["canonicalFacts"]
        assert facts["rows"] == [[1, "check_slots", {"slots[].providerId": "prv_481"}]]


def test_a_fresher_result_replaces_a_documents_id(api):
    api.turn("What do you offer?", "Haircuts.", ("search_catalogue", {"query": "haircut"}, DOCUMENT))
    api.turn("Friday?", "14h.", ("check_availability", {"service": "haircut"}, {"serviceId": "svc_314"}))

    sent = api.context(input="Book it")

    assert "svc_314" in compact(sent["canonicalFacts"]) and "svc_100" not in compact(sent["canonicalFacts"])
    assert sent["decisionState"]["conflicts"] == [
        {"key": "serviceId", "use": "svc_314", "not": "svc_100", "from": "check_availability, turn 2"}
    ]


def test_every_budget_gives_valid_json_and_a_reason_for_each_missing_result(api):
    for n in range(6):
        rows = [{"orderId": f"ord_{n}{row}", "note": "ação 🎉 " * 20} for row in range(5)]
        api.turn(f"Page {n}", "Here.", ("list_orders", {"page": n}, rows))

    for budget in (500, 501, 650, 900, 1400, 2500, 6000):
        loaded = api.load(input="More", settings={"maxChars": budget})
        shown = json.loads(loaded["context"]).get("toolEvidence", {"rows": []})["rows"]
        cuts = api.get(f"executions/{loaded['id']}").json()["manifest"]["leftOut"]
        missing = [cut["turn"] for cut in cuts if cut["what"] == "result" and not cut["shortened"]]
        assert len(loaded["context"]) <= budget
        assert all(row[2:4] == ["list_orders", {"page": row[0] - 1}] for row in shown)
        assert sorted([row[0] for row in shown] + missing) == [1, 2, 3, 4, 5, 6]


def test_huge_results_are_shortened_and_the_users_words_are_not(api):
    question = "Compare every region's sales with last year, please. " * 30
    table = [{"region": f"region {n}", "sales": n * 1001, "notes": f"note {n} " * 20} for n in range(200)]
    api.turn(question, "Done.", *[("run_sql", {"query": f"select {n}"}, table) for n in range(7)])

    sent = api.context()

    assert sent["conversationFrame"][0]["user"] == question.strip()
    assert ["…[+" in compact(row[5]) for row in sent["toolEvidence"]["rows"]] == [True] * 7


def test_a_binary_becomes_a_placeholder_with_its_type_and_size(api):
    label = {"labelId": "L-204", "file": "data:image/png;base64," + "iVBO" * 700_000}
    api.turn("Label, please", "Made.", ("make_label", {}, label))

    assert api.context()["toolEvidence"]["rows"][0][5] == {"labelId": "L-204", "file": "[binary image/png, 2.1 MB]"}


@pytest.mark.parametrize("budget", [500, 20_000])
def test_a_retry_sees_the_charge_that_ran_before_the_agent_failed(api, budget):
    charge = call("charge", {"order": "P-77", "cents": 9900}, {"chargeId": "ch_1", "status": "succeeded"})
    api.save(input="Pay it", error="model timed out", toolCalls=[charge])

    sent = api.context(input="Pay it", settings={"maxChars": budget})

    [action] = sent["actionLedger"]
    assert (action["turn"], action["tool"], action["status"]) == (1, "charge", "success")
    assert action["ids"] == {"order": "P-77", "chargeId": "ch_1"}
    assert sent["workingMemory"]["previousTurn"] == "failed; its actions may have run"


@pytest.mark.parametrize("reply", ["", "  ", None, []])
def test_an_empty_reply_is_never_loaded(api, reply):
    api.save(input="Hello?", output=reply, toolCalls=[])

    assert api.context()["conversationFrame"] == [{"at": ANY, "turn": 1, "user": "Hello?", "state": "failed"}]


def test_loads_that_were_repeated_and_never_saved_leave_no_trace_once_the_turn_is_saved(api):
    for _ in range(3):
        api.load(input="Hello")
    api.save(input="Hello", output="Hi.", toolCalls=[])

    sent = api.context(input="Bye")

    assert sent["conversationFrame"] == [{"at": ANY, "turn": 3, "user": "Hello", "assistant": "Hi."}]
    assert "previousTurn" not in sent["workingMemory"]


def test_expiry_takes_the_evidence_and_leaves_the_ledger_and_the_ids(api):
    booking = call("create_booking", {"slotId": "s_1"}, {"bookingId": "bk_1", "door": "ring twice"})
    api.save(input="Book", output="Booked.", at="2020-01-01T10:00:00Z", toolCalls=[booking])

    sent = api.context()

    assert "ring twice" not in compact(sent) and sent["freshness"]["expiredResults"] == 1
    assert "bk_1" in compact(sent["actionLedger"]) and "bk_1" in compact(sent["canonicalFacts"])


def test_the_profile_takes_the_users_own_email_and_not_a_friends(api):
    api.save(input="My email is ana@example.com", output="Noted.", profile={"plan": "gold"}, toolCalls=[])
    api.save(input="Send it to rui@example.com too", output="I can.", toolCalls=[])

    assert api.context()["profileFacts"] == {"email": "ana@example.com", "plan": "gold"}


def test_the_budget_and_not_the_threads_length_bounds_what_a_load_reads(api):
    def cost(name, turns):
        api.save(threadId=name, input="Hello", output="Hi.", toolCalls=[])
        first = Execution.objects.filter(thread__external_id=name).values().get()
        del first["id"], first["public_id"]
        Execution.objects.bulk_create(Execution(**first | {"turn": turn}) for turn in range(2, turns + 1))
        Thread.objects.filter(external_id=name).update(last_turn=turns)
        with CaptureQueriesContext(connection) as queries:
            loaded = api.load(threadId=name, input="Bye")
        span = span_now(Thread.objects.get(external_id=name), loaded["turn"])
        snapshot = read_snapshot(span, Moment(first["at"], "", (), Outside()), Settings())
        return len(queries), len(snapshot.turns), len(list(snapshot.older_turns))

    cost("warm-up", 25)
    assert cost("long", 3_000) == cost("shorter", 1_100)
