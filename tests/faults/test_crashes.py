import json
import socket
import time

import pytest

from memory.services.jobs.runner import MAX_LOST_LEASES, WORKER_DIED
from tests.faults.writers import Writers, turn
from tests.support.model import HANG, SUMMARY
from tests.support.server import Deployment, wait_until


def test_kill_9_during_writes_loses_and_doubles_nothing():
    with Deployment(JOB_LEASE_SECONDS=2) as deployment:
        key, server = deployment.key(), deployment.serve()
        writers = Writers([server], key, count=8)
        writers.wait_for(60)
        server.kill()
        writers.join()
        assert len(writers.unanswered) == 8

        writers.retry_on(deployment.serve(port=server.port))
        writers.assert_each_is_stored_once(deployment)
        deployment.wait_for_jobs()
        assert deployment.rows("SELECT 1 FROM memory_job WHERE status='failed'") == []


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_summary_whose_worker_ends_is_finished_by_the_next(model, ending):
    model.script(HANG, SUMMARY)
    # Only a worker that is killed outright must wait out its lease.
    lease = 2 if ending == "kill" else 600
    with Deployment(SLM_URL=model.url, SLM_MODEL="m", JOB_LEASE_SECONDS=lease) as deployment:
        key, server = deployment.key(), deployment.serve()
        assert server.post("/api/v1/save", turn("t", 1), key=key)[0] == 200
        assert model.asked.wait(60)
        getattr(deployment.workers[0] if deployment.broker else server, ending)()

        server = deployment.serve() if not deployment.broker else deployment.worker("--beat") and server
        deployment.wait_for_jobs()
        [(progress,)] = deployment.rows("SELECT progress FROM memory_job WHERE kind='summarize'")
        assert (b"lostLeases" in progress) == (ending == "kill")
        assert deployment.rows("SELECT source, covers_turn FROM memory_summary") == [("model", 1)]
        assert SUMMARY["goal"] in server.post("/api/v1/load", {"threadId": "t"}, key=key)[1]["context"]


def test_a_job_that_kills_its_worker_is_given_up_and_the_one_beside_it_finishes(model):
    def answer(request):
        server, is_deadly = deployment.processes[-1], "zebrina" in str(request)
        # The harmless job is the slower, so it dies whenever both run.
        time.sleep(0.5 if is_deadly else 2)
        if is_deadly:
            server.kill()
        return SUMMARY

    model.script(answer)
    with Deployment(broker="", SLM_URL=model.url, SLM_MODEL="m") as deployment:
        key, server = deployment.key(), deployment.serve()
        for name in ("quokka", "zebrina"):
            assert server.post("/api/v1/save", {"threadId": name, "input": name, "output": "Oi"}, key=key)[0] == 200
        for _ in range(MAX_LOST_LEASES):
            server.popen.wait(60)
            server = deployment.start("serve", "--port", 0, kind=type(server))
        server.wait_until_serving()
        deployment.wait_for_jobs()

        assert "was given up" in server.log
        assert deployment.rows("SELECT error FROM memory_job WHERE status='failed'") == [(WORKER_DIED,)]
        deadly, harmless = (
            server.post("/api/v1/load", {"threadId": name}, key=key)[1]["visual"]["slm"]
            for name in ("zebrina", "quokka")
        )
        assert (deadly["pending"], deadly["error"], harmless["source"]) == (False, WORKER_DIED, "model")


def test_sigterm_answers_the_requests_in_flight():
    with Deployment() as deployment:
        key, server = deployment.key(), deployment.serve(with_worker=False)
        body = json.dumps(turn("t0", "late")).encode()
        head = f"POST /api/v1/save HTTP/1.1\r\nHost: x\r\nX-API-Key: {key}\r\nContent-Length: {len(body)}\r\n\r\n"
        with socket.create_connection(("127.0.0.1", server.port), timeout=60) as halfway:
            halfway.sendall(head.encode() + body[:20])
            writers = Writers([server], key)
            writers.wait_for(12)
            server.popen.terminate()
            wait_until(lambda: not _accepts(server), "the port to close")
            halfway.sendall(body[20:])
            status, _, reply = halfway.makefile("rb").read().partition(b"\r\n\r\n")

        assert status.startswith(b"HTTP/1.1 200")
        assert server.popen.wait(60) == 0
        writers.join()
        writers.acknowledged["mlate"] = json.loads(reply)["turn"]
        # Nothing was stored without being answered, so no retry is needed.
        writers.assert_each_is_stored_once(deployment)


def _accepts(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) == 0
