import json
import os
import resource
from contextlib import closing

import pytest

from tests.faults.writers import Writers, turn
from tests.support.model import SUMMARY
from tests.support.proxy import Proxy
from tests.support.server import BROKER_URL, POSTGRES_URL, Deployment, embedded_deployment, wait_until

RABBITMQ_URL = os.environ.get("TEMBORY_TEST_RABBITMQ_URL", "")


def summarized(deployment):
    query = "SELECT external_id FROM memory_summary s JOIN memory_thread t ON t.id=s.thread_id"
    return {thread for (thread,) in deployment.rows(query)}


@pytest.mark.parametrize("broker", [BROKER_URL, RABBITMQ_URL], ids=["redis", "rabbitmq"])
def test_saves_go_on_while_the_broker_is_down_and_their_jobs_run_when_it_is_back(model, broker):
    if not broker:
        pytest.skip("Needs TEMBORY_TEST_BROKER_URL or TEMBORY_TEST_RABBITMQ_URL.")
    # Celery reconnects another way when it is busy, so the cut finds most of the worker's threads in a job.
    busy, later = [f"before{number}" for number in range(7)], [f"after{number}" for number in range(16)]
    model.script(lambda _: model.release.wait(60) and SUMMARY)
    with (
        Proxy(broker) as proxy,
        Deployment(broker=broker, BROKER_URL=proxy.in_front_of(broker), SLM_URL=model.url, SLM_MODEL="m") as deployment,
    ):
        key, server = deployment.key(), deployment.serve()
        for thread in busy:
            assert server.post("/api/v1/save", turn(thread, 1), key=key)[0] == 200
        wait_until(lambda: len(model.requests) == len(busy), "the jobs to start")

        proxy.cut()
        assert server.post("/api/v1/save", turn("during", 2), key=key)[0] == 200
        assert "bk_2" in server.post("/api/v1/load", {"threadId": "during"}, key=key)[1]["context"]
        assert server.get("/healthz")[0] == 200
        server.wait_for_output("The broker is unreachable")
        deployment.workers[0].wait_for_output("(?s)Connection to broker lost.*Cannot connect")
        model.release.set()
        wait_until(lambda: summarized(deployment) == set(busy), "the running jobs to finish")

        proxy.restore()
        wait_until(lambda: "during" in summarized(deployment), "the job that waited")
        for thread in later:
            assert server.post("/api/v1/save", turn(thread, 3), key=key)[0] == 200
        wait_until(lambda: summarized(deployment) == {*busy, "during", *later}, "the later jobs")


@pytest.mark.skipif(not POSTGRES_URL, reason="Needs TEMBORY_TEST_DATABASE_URL.")
def test_a_database_that_is_cut_off_is_a_503_and_no_restart_is_needed():
    with Proxy(POSTGRES_URL) as proxy, Deployment(JOB_LEASE_SECONDS=2) as deployment:
        key = deployment.key()
        server = deployment.serve(DATABASE_URL=proxy.in_front_of(deployment.database_url))
        writers = Writers([server], key)
        writers.wait_for(12)

        proxy.cut()
        writers.join()
        assert [(status, reply["code"]) for status, reply in writers.refusals] == [(503, "storage_unavailable")] * 4
        with closing(server.connect()) as connection:
            connection.request("POST", "/api/v1/load", json.dumps({"threadId": "t0"}), {"X-API-Key": key})
            refused = connection.getresponse()
        assert (refused.status, refused.getheader("Retry-After")) == (503, "2")
        assert server.get("/healthz")[0] == 503
        status, page = server.get("/p/salon/threads", headers={"Cookie": f"tembory_session={'a' * 32}"})
        assert status == 503 and "Try again in a moment" in page

        proxy.restore()
        wait_until(lambda: server.get("/healthz")[0] == 200, "the server to recover")
        writers.retry_on(server)
        writers.assert_each_is_stored_once(deployment)
        deployment.wait_for_jobs()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Caps a running process's files, which needs Linux.")
def test_a_full_disk_is_a_503_and_no_restart_is_needed():
    with embedded_deployment(JOB_LEASE_SECONDS=2) as deployment:
        key, server = deployment.key(), deployment.serve()
        unlimited = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (1_500_000, unlimited[1]))
        writers = Writers([server], key)
        writers.join()
        assert writers.acknowledged
        assert [(status, reply["code"]) for status, reply in writers.refusals] == [(503, "storage_unavailable")] * 4
        assert server.get("/api/v1/executions", key=key)[0] == 200

        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, unlimited)
        writers.retry_on(server)
        writers.assert_each_is_stored_once(deployment)
        deployment.wait_for_jobs()
        assert deployment.rows("PRAGMA integrity_check") == [("ok",)]
