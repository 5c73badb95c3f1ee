from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.writers import Writers, turn
from tests.support.model import LoopbackModel
from tests.support.server import BROKER_URL, POSTGRES_URL, Deployment, wait_until

pytestmark = pytest.mark.skipif(
    not (POSTGRES_URL and BROKER_URL), reason="Needs TEMBORY_TEST_DATABASE_URL and TEMBORY_TEST_BROKER_URL."
)


def test_two_servers_and_two_workers_act_as_one():
    with LoopbackModel() as model, Deployment(SLM_URL=model.url, SLM_MODEL="m") as deployment:
        key = deployment.key()
        servers = [deployment.serve(), deployment.serve()]
        deployment.worker("--beat")

        writers = Writers(servers, key, count=8, each=10)
        writers.join()
        assert len(writers.acknowledged) == 80
        writers.assert_each_is_stored_once(deployment)

        def save_on_both(number):
            """A retry that reaches the other server while the first is still at work."""
            body = turn(f"solo{number}", 1000 + number)
            with ThreadPoolExecutor(2) as pool:
                return sorted(pool.map(lambda server: server.post("/api/v1/save", body, key=key)[1]["status"], servers))

        assert [save_on_both(number) for number in range(20)] == [["duplicate", "saved"]] * 20
        deployment.wait_for_jobs()
        assert deployment.rows("SELECT DISTINCT status FROM memory_job") == [("done",)]
        versions = deployment.rows(
            "SELECT count(*) FROM memory_summary s JOIN memory_thread t ON t.id=s.thread_id "
            "WHERE external_id LIKE 'solo%' GROUP BY t.id"
        )
        assert versions == [(1,)] * 20
        asked = [model.prompt(position) for position in range(len(model.requests))]
        assert [sum(f"bk_{1000 + number}" in prompt for prompt in asked) for number in range(20)] == [1] * 20

        limited = deployment.key("limited")
        deployment.rows(f"UPDATE memory_apikey SET rate_limit=6 WHERE prefix='{limited[:10]}'")
        assert Counter(server.get("/api/v1/whoami", key=limited)[0] for server in servers * 5) == {200: 6, 429: 4}


def test_a_server_sends_what_the_other_has_saved_merged_or_erased():
    with Deployment() as deployment:
        key = deployment.key()
        one, other = deployment.serve(with_worker=False), deployment.serve(with_worker=False)

        def post(server, route, **body):
            status, reply = server.post(f"/api/v1/{route}", {"threadId": "group", "group": True} | body, key=key)
            assert status == 200, reply
            return reply

        def load_on_one():
            loaded = post(one, "load", contactId="ana", input="E agora?")
            assert one.post(f"/api/v1/executions/{loaded['id']}/replay", {}, key=key)[1]["identical"]
            return loaded["context"]

        post(one, "save", contactId="ana", input="Oi", output="Olá")
        load_on_one()
        saved = post(other, "save", contactId="bia", input="Quero zebrina", output="Anotado")
        assert "zebrina" in load_on_one()
        call = {"name": "create_booking", "output": {"bookingId": "bk_7731"}}
        post(other, "save", contactId="bia", id=saved["id"], toolCalls=[call])
        assert "bk_7731" in load_on_one()
        assert other.post("/api/v1/erase", {"contactId": "bia"}, key=key)[1]["erased"]
        assert "zebrina" not in load_on_one()


def test_the_embedded_store_moves_to_postgresql_whole():
    with LoopbackModel() as model, Deployment(embedded=True, EMBEDDINGS_URL=model.url, EMBEDDINGS_MODEL="e") as old:
        key, server = old.key(), old.serve("--demo", ADMIN_USER="ana", ADMIN_PASSWORD="correct horse battery")
        for number in range(3):
            body = turn("t", number) | {"input": f"Olá 🙂\t\\N {number}\n", "contactId": "marina", "tags": ["vip"]}
            server.post("/api/v1/load", body, key=key)
            last = server.post("/api/v1/save", body, key=key)[1]["id"]
        wait_until(lambda: old.rows("SELECT 1 FROM memory_embedding"), "an embedding")
        old.wait_for_jobs()
        before = server.get(f"/api/v1/executions/{last}", key=key)[1]

        with Deployment(DATA_DIR=old.data_dir) as new:
            assert "Stop `tembory serve`" in new.run("transfer", check=False).stderr
            server.stop()
            new.run("transfer")
            for (table,) in new.rows("SELECT tablename FROM pg_tables WHERE schemaname='public'"):
                count = f"SELECT count(*) FROM {table}"
                assert new.rows(count) == old.rows(count), table
            assert "empty one" in new.run("transfer", check=False).stderr

            server = new.serve()
            assert "/join/" not in server.log
            assert server.get(f"/api/v1/executions/{last}", key=key)[1] | {"url": ""} == before | {"url": ""}
            assert server.post(f"/api/v1/executions/{last}/replay", {}, key=key)[1]["identical"]
            assert server.post("/api/v1/search", {"threadId": "t", "query": "marcado"}, key=key)[1]["results"]
            assert server.post("/api/v1/save", turn("t", 9), key=key)[1]["turn"] == 4
            assert server.post("/api/v1/save", turn("another", 1), key=key)[1]["turn"] == 1
