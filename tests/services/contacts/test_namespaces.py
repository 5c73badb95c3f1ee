"""One customer talks to two of an agency's clients, each with a namespace."""

import pytest

from tests.support.clients import ok, run_jobs

CLINIC = {"threadId": "wa", "contactId": "ana", "namespace": "clinic"}
PIZZERIA = CLINIC | {"namespace": "pizzeria"}


@pytest.fixture(autouse=True)
def told_the_clinic(api):
    api.save(**CLINIC, input="Tenho diabetes", output="Anotado", profile={"plan": "Unimed"})
    ok(api.post("close", CLINIC))
    run_jobs()


def found(api, **names):
    history, search = ok(api.post("history", names)), ok(api.post("search", names | {"query": "diabetes"}))
    return bool(history["results"]), bool(search["results"])


@pytest.mark.parametrize("elsewhere", [PIZZERIA, CLINIC | {"namespace": None}])
def test_one_clients_agent_learns_nothing_that_anothers_was_told(api, elsewhere):
    assert api.context(**elsewhere).keys().isdisjoint({"profileFacts", "previousConversations"})
    assert found(api, contactId="ana", namespace=elsewhere["namespace"]) == (False, False)
    assert api.context(**CLINIC | {"threadId": "web"})["profileFacts"] == {"plan": "Unimed"}
    assert found(api, contactId="ana", namespace="clinic") == (True, True)


def test_a_value_told_to_both_is_known_to_both(api):
    api.save(**PIZZERIA, input="Oi", output="Olá", profile={"plan": "Unimed"})
    assert api.context(**PIZZERIA)["profileFacts"] == {"plan": "Unimed"}


def test_an_operators_edit_stays_where_the_value_was_learnt_and_a_new_value_goes_everywhere(api):
    ok(api.post("contacts", {"contactId": "ana", "profile": {"plan": "Amil", "city": "Recife"}}))
    assert api.context(**CLINIC)["profileFacts"] == {"plan": "Amil", "city": "Recife"}
    assert api.context(**PIZZERIA)["profileFacts"] == {"city": "Recife"}


def test_a_project_may_share_across_its_namespaces(api, project):
    project.share_across_namespaces = True
    project.save()
    assert api.context(**PIZZERIA)["profileFacts"] == {"plan": "Unimed"}
    assert found(api, contactId="ana") == (True, True)
