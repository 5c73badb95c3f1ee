"""With a real Redis, and a real PostgreSQL when the suite runs on one."""

import json
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import redis

from memory.models.connections import Connection
from memory.models.executions import Execution
from memory.services.imports.chat_memory import start_reading
from tests.support import programs
from tests.support.clients import ok, run_jobs
from tests.support.server import POSTGRES_URL, Deployment
from tests.support.services import connect
from tests.support.traffic import tables_holding

TABLE = "CREATE TABLE n8n_chat_histories (id SERIAL PRIMARY KEY, session_id VARCHAR(255), message JSONB)"


def in_redis(deployment):
    client = redis.Redis("127.0.0.1", port := programs.redis(deployment), protocol=2)
    client.lpush("bull:jobs:wait", "17")
    client.config_set("requirepass", "s3cret/word")
    return SimpleNamespace(
        url=f"redis://:s3cret%2Fword@127.0.0.1:{port}/0",
        client=client,
        add=lambda session, kind, text: client.lpush(session, json.dumps({"type": kind, "data": {"content": text}})),
        kinds=lambda session: [json.loads(item)["type"] for item in reversed(client.lrange(session, 0, -1))],
    )


def in_postgresql(deployment):
    if not POSTGRES_URL:
        pytest.skip("Needs PostgreSQL.")
    deployment.rows(TABLE)
    insert = "INSERT INTO n8n_chat_histories (session_id, message) VALUES ('{}', '{}')"
    select = "SELECT message->>'type' FROM n8n_chat_histories WHERE session_id='{}' ORDER BY id"
    return SimpleNamespace(
        url=deployment.database_url,
        add=lambda session, kind, text: deployment.rows(
            insert.format(session, json.dumps({"type": kind, "content": text}))
        ),
        kinds=lambda session: [kind for (kind,) in deployment.rows(select.format(session))],
    )


@pytest.fixture(params=[in_redis, in_postgresql])
def store(request, settings):
    with Deployment() as deployment:
        store = request.param(deployment)
        settings.PRIVATE_HOSTS = [urlsplit(store.url).hostname]
        yield store


def exchange(store, session, said):
    store.add(session, "human", said)
    store.add(session, "ai", "Certo")


def read_again():
    start_reading(Connection.objects.get())
    run_jobs()
    return list(Execution.objects.order_by("pk").values_list("thread__external_id", "input"))


def test_each_message_is_read_once_so_nothing_erased_comes_back(api, owner, store):
    exchange(store, "ana", "Quero zebrina")
    assert "connection is saved" in connect(owner, "chat_memory", url=store.url, everyMinutes=5)
    assert read_again() == read_again() == [("ana", "Quero zebrina")]
    ok(api.post("erase", {"threadId": "ana"}))
    exchange(store, "ana", "Voltei")
    assert read_again() == [("ana", "Voltei")]
    assert tables_holding("s3cret") == [] and len(store.kinds("ana")) == 4


def test_new_turns_are_written_back_once_and_erased_there(api, owner, store):
    session = "t1__Postgres_Chat_Memory"
    exchange(store, session, "Oi")
    connect(owner, "chat_memory", url=store.url, everyMinutes=0, writes="on")
    run_jobs()
    api.turn("Marca", "Agendado!", ("book", {"day": "sexta"}, {"id": "bk_1001"}))
    run_jobs()
    api.turn("Obrigada", "De nada")
    assert [said for _, said in read_again()] == [said for _, said in read_again()] == ["Oi", "Marca", "Obrigada"]
    assert store.kinds(session) == ["human", "ai", "human", "ai", "tool", "ai", "human", "ai"]
    ok(api.post("erase", {"threadId": "t1"}))
    run_jobs()
    assert store.kinds(session) == []


@pytest.mark.parametrize("store", [in_redis], indirect=True)
def test_a_list_that_expired_is_read_afresh_and_no_other_key_is_touched(api, owner, store):
    exchange(store, "ana", "Oi")
    connect(owner, "chat_memory", url=store.url, everyMinutes=5, writes="on")
    run_jobs()
    store.client.delete("ana")
    store.add("ana", "human", "Oi")
    store.add("ana", "ai", "Olá de novo")
    assert read_again() == [("ana", "Oi")] * 2
    api.turn("Oi", "Olá", threadId="bull:jobs:wait")
    run_jobs()
    assert store.client.lrange("bull:jobs:wait", 0, -1) == [b"17"]
    assert "something other than a chat" in owner.get("/p/salon/settings/connections").text


@pytest.mark.parametrize(
    ("url", "cause"), [("redis://127.0.0.1:9/0", "private address"), ("postgresql:///db?host=/tmp", "name a host")]
)
def test_an_address_passes_the_outgoing_guard(owner, url, cause):
    assert cause in connect(owner, "chat_memory", url=url, everyMinutes=0) and not Connection.objects.exists()
