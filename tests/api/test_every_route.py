"""The rules that all routes share."""

import json

import pytest
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st

from memory.engine.requests.declaring import declaration
from memory.engine.requests.turns import SaveRequest
from memory.models.refusals import RefusedRequest
from tests.support.clients import Api, ok

BODY = {"threadId": "t1", "input": "Olá", "output": "Oi", "toolCalls": [{"name": "get_x", "output": "1"}]}
FORM = "application/x-www-form-urlencoded"


def test_no_key_no_memory(db):
    response = Client().post("/api/v1/load", {"threadId": "t1"}, headers={"Accept": "text/html"})
    assert (response.status_code, set(response.json())) == (401, {"detail", "code", "field"})
    assert Api("tmb_wrong").get("whoami").status_code == 401


def test_either_header_carries_the_key(api):
    response = Client().get("/api/v1/whoami/", headers={"X-API-Key": api.token, "Accept": "text/html"})
    assert (response.json()["project"], response.json()["permissions"]) == ("salon", ["memory", "read", "manage"])


def test_a_key_needs_the_routes_permission(project):
    assert Api.for_project(project, ["memory"]).get("threads").status_code == 403
    assert Api.for_project(project, ["read"]).post("load", BODY).status_code == 403
    assert RefusedRequest.objects.get().status == 403


def test_another_projects_execution_does_not_exist(api, other_api):
    assert other_api.get(f"executions/{api.save(**BODY)['id']}").status_code == 404
    assert ok(other_api.get("executions", q="t1"))["results"] == []


@pytest.mark.parametrize(("path", "status"), [("save", 200), ("save/", 200), ("nope", 404), ("whoami", 405)])
def test_nothing_redirects_and_everything_is_json(api, path, status):
    response = api.post(path, BODY, headers={"Accept": "text/html"})
    assert (response.status_code, response["Content-Type"]) == (status, "application/json")


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (json.dumps(BODY), "text/plain"),
        (json.dumps(BODY), FORM),
        (json.dumps(json.dumps(BODY)), FORM),
        (json.dumps(BODY).encode("utf-8-sig"), "application/json"),
        (json.dumps({**BODY, "toolCalls": json.dumps(BODY["toolCalls"])}), "application/json"),
        (json.dumps({"thread_id": "t1", "chat_input": "Olá", "output": "Oi", "tool_calls": BODY["toolCalls"]}), ""),
        ("threadId=t1&input=Ol%C3%A1&output=Oi&toolCalls[0][name]=get_x&toolCalls[0][output]=1", FORM),
    ],
)
def test_bodies_are_read_however_n8n_sends_them(api, body, content_type):
    saved = ok(api.post("save", body, content_type=content_type))
    assert (saved["visual"]["io"]["input"], saved["toolCalls"][0]["name"], saved["warnings"]) == ("Olá", "get_x", [])


def test_a_multipart_form_is_read(api):
    assert ok(api.client.post("/api/v1/load", {"threadId": "t1", "input": "Olá"}))["visual"]["io"]["input"] == "Olá"


def test_unknown_fields_are_named(api):
    assert "colour" in api.load(colour="red")["warnings"][0]


def test_a_body_past_a_limit_is_refused_and_listed_in_part(api, settings):
    settings.MAX_BODY_BYTES = 20_000
    assert api.post("save", {**BODY, "output": "x" * 20_000}).status_code == 413
    assert (
        api.post("save", '{"threadId": "t1", "metadata": ' + "[" * 9000 + "]" * 9000 + "}").json()["code"] == "too_deep"
    )
    assert [len(row.body) for row in RefusedRequest.objects.order_by("pk")] == [0, 4000]


def test_a_body_of_countless_tiny_lists_is_refused_but_as_long_a_text_is_not(api, settings):
    settings.MAX_CONTAINERS = 1000
    rows = [[[]]] * 600
    for output in (rows, json.dumps(rows)):
        refused = api.post("save", {**BODY, "toolCalls": [{"name": "get_x", "output": output}]})
        assert (refused.status_code, "1,000 lists and objects" in refused.json()["detail"]) == (413, True)
    assert api.client.post("/api/v1/save", {"threadId": "t1", "metadata": json.dumps({"a": rows})}).status_code == 413
    assert ok(api.post("save", {**BODY, "output": "[a, " * 5000, "metadata": {"rows": rows[:400]}}))["turn"] == 1


@pytest.mark.parametrize("loaded_first", [True, False])
def test_a_refused_save_is_not_hidden_from_the_next_turn(api, loaded_first):
    api.save(**BODY)
    loaded = api.load(input="Pode marcar") if loaded_first else {}
    assert api.post("save", {"threadId": "t1", "id": loaded.get("id"), "at": "yesterday"}).status_code == 400

    assert "refused" in api.load()["context"]
    if loaded_first:
        save = ok(api.get(f"executions/{loaded['id']}"))["visual"]["save"]
        assert (save["status"], save["error"][:7]) == ("refused", "at must")


def test_the_schema_describes_the_routes_without_a_key(db):
    schema = Client().get("/api/schema").json()
    assert "threadId" in str(schema["paths"]["/api/v1/load"]["post"]["requestBody"])
    assert not [path for path in schema["paths"] if path.endswith("/")]
    assert Client().get("/api/docs").status_code == 200


SAVE_FIELDS = declaration(SaveRequest).accepted
NAMES = st.sampled_from(
    sorted(SAVE_FIELDS | {"name", "role", "content", "action", "tool", "observation", "type", "text", "maxChars"})
)
TEXTS = st.text(st.characters(), max_size=8) | st.sampled_from(["user", "tool", "\x00", "\ud83d", "[1]", '{"id":"a1"}'])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.just(10**30) | TEXTS,
    lambda values: st.lists(values, max_size=3) | st.dictionaries(NAMES | TEXTS, values, max_size=4),
    max_leaves=10,
)
CALLS = st.lists(st.fixed_dictionaries({"name": TEXTS, "input": VALUES, "output": VALUES}), max_size=2)
BODIES = (
    VALUES
    | st.dictionaries(NAMES, VALUES, max_size=3).map(lambda fields: {"threadId": "t1", **fields})
    | st.fixed_dictionaries({"threadId": st.just("t1"), "input": TEXTS, "profile": VALUES, "toolCalls": CALLS})
)


@given(body=BODIES)
def test_no_json_body_makes_load_or_save_fail(api, body):
    for route in ("save", "load"):
        assert api.post(route, json.dumps(body)).status_code in (200, 400, 404, 409, 413)


def test_a_wrong_method_is_told_the_right_ones(api):
    assert api.request("PUT", "contacts").json()["detail"] == "This route takes GET or POST."
    assert "a redirect changed it" in api.get("load").json()["detail"]
