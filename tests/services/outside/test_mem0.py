"""Against the real mem0ai library, which a loopback server exposes as Mem0's own server does."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.models.audit import AuditEvent
from memory.providers.mem0 import user_id
from tests.support.clients import ok, run_jobs
from tests.support.services import connect, json_service
from tests.support.traffic import tables_holding

FACT = "É alérgica a zebrina"


@pytest.fixture
def library(loopback, tmp_path, monkeypatch):
    monkeypatch.setenv("MEM0_TELEMETRY", "False")
    monkeypatch.setenv("MEM0_DIR", str(tmp_path))
    from mem0 import Memory

    loopback.script({"memory": [{"id": "0", "text": FACT, "event": "ADD"}], "facts": [FACT]})
    model = {"provider": "openai", "config": {"api_key": "k", "openai_base_url": loopback.url}}
    vectors = {"provider": "qdrant", "config": {"path": str(tmp_path / "vectors"), "embedding_model_dims": 64}}
    return Memory.from_config({"llm": model, "embedder": model, "vector_store": vectors, "history_db_path": ":memory:"})


@pytest.fixture(params=["own server", "hosted"])
def mem0(request, library, settings, owner):
    is_hosted = request.param == "hosted"
    add, search, delete = (
        ("/v3/memories/add/", "/v3/memories/search/", "/v1/memories/")
        if is_hosted
        else ("/memories", "/search", "/memories")
    )

    def answer(asked):
        address = urlsplit(asked.path)
        if (
            (asked.headers["Authorization"] != "Token m0-key")
            if is_hosted
            else (asked.headers["X-API-Key"] != "m0-key")
        ):
            return 401, {}
        if (asked.method, address.path) == ("DELETE", delete):
            return 200, library.delete_all(user_id=parse_qs(address.query)["user_id"][0])
        return 200, {add: library.add, search: lambda **body: library.search(threshold=0, **body)}[address.path](
            **asked.body
        )

    with json_service(answer) as service:
        settings.PRIVATE_HOSTS = [service.host]
        assert "connection is saved" in connect(
            owner, "mem0", url=service.url, secret="m0-key", **{"hosted": "on"} if is_hosted else {}
        )
        yield service


def held(library, user):
    return [memory["memory"] for memory in library.get_all(filters={"user_id": user})["results"]]


def test_the_next_load_has_what_mem0_remembers_and_an_operator_can_explain_and_forget_it(api, mem0):
    api.turn("Tenho uma alergia", "Anotado", contactId="ana")
    run_jobs()
    asked, loaded = len(mem0.requests), api.load(threadId="t2", contactId="ana", input="Oi")
    assert json.loads(loaded["context"])["outsideMemory"] == [{"source": "mem0", "age": "under an hour", "text": FACT}]
    assert len(mem0.requests) == asked
    assert ok(api.get(f"executions/{loaded['id']}/explain", value="zebrina"))["sources"][0]["origin"] == "mem0"
    for other in ({"threadId": "t3", "contactId": "bia"}, {"namespace": "pizzaria", "contactId": "ana"}):
        assert "zebrina" not in api.load(**other)["context"]
    ok(api.post("facts", {"threadId": "t2", "action": "forget", "value": "Zebrina"}))
    assert "outsideMemory" not in api.context(threadId="t2", input="Oi de novo")


def test_an_erasure_deletes_there_through_an_outage_and_never_means_everyone(api, owner, mem0, library):
    for who in ("*", "ana"):
        api.turn("Tenho uma alergia", "Anotado", threadId=who, contactId=who)
    run_jobs()
    assert held(library, user_id("*")) == [FACT]
    mem0.is_down = True
    assert api.turn("Oi", "Olá", threadId="ana")["status"] == "saved"
    assert "Mem0" in ok(api.post("erase", {"contactId": "*"}))["warnings"][-1]
    run_jobs(rounds=3)
    page = owner.get("/p/salon/settings/connections").text
    assert "1 erasure has yet to be finished" in page and "answered with the status 503" in page
    mem0.is_down = False
    run_jobs()
    assert held(library, user_id("*")) == [] != held(library, "ana")
    assert AuditEvent.objects.filter(action__startswith="Deleted an erased person's memory").exists()
    ok(api.post("erase", {"threadId": "ana"}))
    run_jobs()
    assert held(library, "ana") == tables_holding("zebrina") == tables_holding("m0-key") == []


def test_a_private_address_is_refused(owner, loopback):
    assert "private address" in connect(owner, "mem0", url=loopback.url, secret="k")


@given(st.text(), st.text())
def test_no_id_has_a_wildcard_and_no_two_are_alike(one, other):
    assert user_id(one) and not set(user_id(one)) & set("*%?& ,")
    assert (user_id(one) == user_id(other)) == (one == other)
