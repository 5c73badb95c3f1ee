from concurrent.futures import ThreadPoolExecutor

from tests.support.server import Deployment, wait_until

FAILS = {"name": "book", "output": {"error": "slot taken"}}
TURNS = 24


def test_the_worker_sends_alerts_and_keeps_totals_exact_under_concurrent_saves(receiver):
    with Deployment(PRIVATE_HOSTS=receiver.host) as deployment:
        key = deployment.key()
        deployment.rows(f"UPDATE memory_project SET webhook_url='{receiver.url}'")
        server = deployment.serve()

        def post(route, body):
            status, reply = server.post(f"/api/v1/{route}", body, key=key)
            assert status == 200, reply
            return reply

        def play(number):
            turn = {"threadId": f"t{number % 4}", "runId": str(number), "input": "Book"}
            turn["id"] = post("load", turn)["id"]
            post("save", turn | {"output": "Sorry."})
            post("feedback", {"id": turn["id"], "rating": -1})
            post("save", turn | {"toolCalls": [FAILS]})

        with ThreadPoolExecutor(6) as pool:
            list(pool.map(play, range(TURNS)))
        wait_until(lambda: receiver.received, "an alert")
        wait_until(lambda: not deployment.rows("SELECT 1 FROM memory_execution WHERE needs_counting"), "the totals")
        totals = dict(deployment.rows("SELECT metric, sum(count) FROM memory_rollup WHERE span='hour' GROUP BY metric"))
    assert receiver.payloads()[0]["findings"][0]["url"].startswith("http://127.0.0.1:")
    assert [totals[metric] for metric in ("executions", "tool", "rated_bad", "finding:open:tool_failed")] == [TURNS] * 4
    assert "finding:open:tools_not_captured" not in totals
