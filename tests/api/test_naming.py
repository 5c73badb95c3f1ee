"""How a request names its thread and its contact."""

import pytest

from memory.models.refusals import RefusedRequest
from memory.models.threads import Thread

BROKEN = [
    (None, "found no value"),
    ("", "found no value"),
    ("undefined", "found no value"),
    ("null", "found no value"),
    ("wa-undefined", "found no value"),
    ("wa-", "found no value"),
    ("waundefined", "found no value"),
    ("$json.sessionId", "expression mode"),
    ("[object Object]", "whole object"),
    ("=55", "one = too many"),
    ("{{ $json.sessionId }}", "expression mode"),
]


@pytest.mark.parametrize("route", ["load", "save"])
@pytest.mark.parametrize(("thread_id", "advice"), BROKEN)
def test_a_broken_expression_is_refused_and_listed(api, owner, route, thread_id, advice):
    response = api.post(route, {"input": "Oi"} if thread_id is None else {"threadId": thread_id, "input": "Oi"})

    assert (response.status_code, response.json()["field"]) == (400, "threadId")
    assert advice in response.json()["detail"]
    assert not Thread.objects.exists()
    assert advice in owner.get("/p/salon/threads/refused").text


@pytest.mark.parametrize("field", ["contactId", "namespace", "messageId"])
def test_the_other_names_get_the_same_check(api, field):
    assert api.post("load", {"threadId": "t1", field: "wa-undefined"}).json()["field"] == field


@pytest.mark.parametrize("field", ["contactId", "namespace"])
def test_an_empty_optional_name_is_warned_of(api, field):
    assert api.load(threadId="t1", **{field: " "})["warnings"] == [f"{field} is empty and was ignored."]


@pytest.mark.parametrize(
    "thread_id", ["5511900000102@s.whatsapp.net", "annullato", "null.s@a.io", "V1StGXR8_Z5jdHi6B-my-", "é", 0]
)
def test_real_ids_are_accepted(api, thread_id):
    assert api.load(threadId=thread_id)["turn"] == 1


def test_a_number_its_text_and_the_alias_are_one_thread(api):
    bodies = [{"threadId": 55}, {"threadId": " 55 "}, {"sessionId": "55"}, {"session_id": 55.0}]
    assert [api.post("load", body).json()["turn"] for body in bodies] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("scope", "shared_across", "apart_by"),
    [
        ("thread", "workflowId", "threadId"),
        ("thread", "runId", "namespace"),
        ("agent", "runId", "nodeId"),
        ("workflow", "nodeId", "workflowId"),
        ("workflow", "runId", "threadId"),
        ("run", "nodeId", "runId"),
        ("step", "messageId", "nodeId"),
    ],
)
def test_each_scope_has_one_memory_for_its_names(api, scope, shared_across, apart_by):
    names = {"scope": scope, "threadId": "t", "workflowId": "w", "nodeId": "n", "runId": "r"}
    api.save(**names, input="Jabuticaba", output="Ok")
    assert "Jabuticaba" in api.load(**names | {shared_across: "other"})["context"]
    assert "Jabuticaba" not in api.load(**names | {apart_by: "other"})["context"]


def test_a_scope_names_the_field_that_it_lacks(api):
    assert api.post("load", {"scope": "agent", "workflowId": "w"}).json()["field"] == "nodeId"


@pytest.mark.parametrize("route", ["load", "save"])
def test_a_second_contact_is_refused_and_gets_nothing(api, route):
    api.save(contactId="ana", input="Meu nome é Ana, pedido P-77", output="Oi Ana")
    response = api.post(route, {"threadId": "t1", "contactId": "caio", "input": "Sou o Caio"})

    assert (response.status_code, response.json()["code"]) == (409, "shared_thread")
    assert "ana" not in response.text.lower().split() and "P-77" not in response.text
    assert RefusedRequest.objects.get().code == "shared_thread"
    assert "Caio" not in api.load(contactId="ana")["context"]


def test_a_group_admits_several_contacts(api):
    api.save(contactId="ana", group=True, input="Jabuticaba", output="Ok")
    assert "Jabuticaba" in api.load(contactId="caio", group=True)["context"]
