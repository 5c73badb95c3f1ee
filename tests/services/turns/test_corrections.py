"""Pinning, correcting and forgetting, through /facts."""

import json

import pytest

from memory.models.audit import AuditEvent
from memory.services.turns import corrections
from tests.support.clients import ok, run_jobs


def change(api, action, **fields):
    return ok(api.post("facts", {"threadId": "t1", "action": action, **fields}))


def undo(api, correction):
    return ok(api.request("DELETE", f"facts/{correction['id']}"))


@pytest.fixture(autouse=True)
def thread(api):
    offer = ("check_availability", {"day": "sexta"}, {"serviceId": "svc_100"})
    api.turn("Sou alérgica a amônia", "Anotado. O serviço é svc_100.", offer)
    run_jobs()


def test_a_corrected_fact_takes_effect_at_the_next_load_and_can_be_undone(api):
    correction = change(api, "correct", value="svc_100", replacement="svc_314")
    assert correction["key"] == "serviceId"
    facts = json.dumps(api.context()["canonicalFacts"])
    assert "svc_314" in facts and "svc_100" not in facts
    [listed] = ok(api.get("facts", threadId="t1"))["results"]
    assert (listed["state"], listed["replacedBy"], listed["tool"]) == ("corrected", "svc_314", "check_availability")

    assert undo(api, correction)["undoneBy"] == "key test"
    assert "svc_314" not in api.load()["context"]


def test_a_forgotten_value_leaves_the_whole_reply_but_not_the_past(api):
    before = api.load()
    correction = change(api, "forget", value="svc_100")
    assert "svc_100" not in json.dumps(api.load())

    assert ok(api.get(f"executions/{before['id']}"))["context"] == before["context"]
    assert ok(api.post(f"executions/{before['id']}/replay"))["identical"]
    undo(api, correction)
    assert "svc_100" in api.load()["context"]


def test_a_message_can_be_corrected_or_forgotten(api):
    change(api, "correct", turn=1, role="user", replacement="Sou alérgica a formol")
    assert "formol" in (context := api.load()["context"]) and "amônia" not in context
    change(api, "forget", turn=1, role="user")
    assert "alérgica" not in api.load()["context"]


def test_a_pinned_message_outlives_its_conversation(api):
    change(api, "pin", turn=1, role="user")
    ok(api.post("close", {"threadId": "t1"}))
    assert "amônia" in (context := api.load()["context"]) and "svc_100" not in context


def test_a_reset_starts_afresh_until_it_is_undone(api):
    reset = change(api, "reset")
    api.turn("Oi de novo", "Olá")
    run_jobs()
    assert "Oi de novo" in (context := api.load()["context"]) and "amônia" not in context and "svc_100" not in context
    undo(api, reset)
    assert "amônia" in api.load()["context"]


def test_a_tools_kind_can_be_fixed_for_calls_already_made(api):
    ok(api.post("tool-kinds", {"tool": "check_availability", "kind": "side_effect"}))
    assert "check_availability" in json.dumps(api.context()["actionLedger"])
    ok(api.post("tool-kinds", {"tool": "check_availability", "kind": None}))
    assert "actionLedger" not in api.context()


def test_the_audit_log_says_who_but_not_what(api):
    change(api, "forget", value="svc_100")
    event = AuditEvent.objects.get(area="correction")
    assert event.actor == "key test" and "svc_100" not in event.action % event.details


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"action": "delete", "value": "x"}, "action"),
        ({"action": "forget", "value": " "}, "value"),
        ({"action": "correct", "value": "x"}, "replacement"),
        ({"action": "pin", "turn": 9, "role": "user"}, "role"),
        ({"action": "pin", "turn": "one", "role": "user"}, "turn"),
    ],
)
def test_a_bad_change_names_its_field(api, body, field):
    response = api.post("facts", {"threadId": "t1", **body})
    assert (response.status_code, response.json()["field"]) == (400, field)


def test_no_correction_lapses_because_there_are_too_many(api, monkeypatch):
    monkeypatch.setattr(corrections, "CORRECTIONS", 1)
    change(api, "pin", value="svc_100")
    assert api.post("facts", {"threadId": "t1", "action": "pin", "value": "x"}).status_code == 409


def test_another_project_cannot_undo(api, other_api):
    assert other_api.request("DELETE", f"facts/{change(api, 'reset')['id']}").status_code == 404


def test_a_thread_cannot_be_changed_in_another_contacts_name(api):
    api.load(contactId="ana")
    assert api.post("facts", {"threadId": "t1", "contactId": "caio", "action": "reset"}).status_code == 409


@pytest.mark.parametrize("right", ["svc_999", "svc_100"])
def test_no_value_is_both_to_be_used_and_not_to_be(api, right):
    api.turn("Outro", "Certo", ("check_availability", {"day": "sexta"}, {"serviceId": "svc_314"}))
    assert [one["use"] for one in api.context(input="svc_100 svc_314")["decisionState"]["conflicts"]] == ["svc_314"]
    change(api, "correct", value="svc_314", replacement=right)
    conflicts = api.context(input="svc_100 svc_314")["decisionState"]["conflicts"]
    assert {one["use"] for one in conflicts} == {right} and right not in {one["not"] for one in conflicts}


def test_every_correction_in_force_can_be_undone_on_the_page(api, owner, project):
    for number in range(105):
        change(api, "pin", key="code", value=f"cd_{number}")
    assert len(owner.get(f"{project.threads.get().get_absolute_url()}?panel=memory").context["corrections"]) == 105
