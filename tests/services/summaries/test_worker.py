"""Through a real server and a real Celery worker."""

from tests.support.model import SUMMARY
from tests.support.server import Deployment, wait_until


def test_a_model_that_hangs_holds_up_no_load_or_save_and_the_summary_follows(loopback):
    loopback.script(lambda _: loopback.release.wait(60) and SUMMARY)
    with Deployment(SLM_URL=loopback.url, SLM_MODEL="small") as deployment:
        key, server = deployment.key(), deployment.serve()

        def post(route, **body):
            status, reply = server.post(f"/api/v1/{route}", {"threadId": "t1", **body}, key=key)
            assert status == 200, reply
            return reply

        post("save", input="I want a haircut", output="When?")
        wait_until(loopback.asked.is_set, "the model to be called")
        for day in ("Thursday", "Friday"):
            loaded = post("load", input=day)
            assert (loaded["visual"]["slm"]["source"], loaded["visual"]["slm"]["pending"]) == ("none", True)
            post("save", id=loaded["id"], output="Fine")
        assert post("search", query="friday")["results"][0]["turn"] == 3

        loopback.release.set()
        wait_until(lambda: deployment.rows("SELECT 1 FROM memory_summary WHERE covers_turn=3"), "the summary")
        assert "Book a haircut" in post("load")["context"]
        assert len(loopback.requests) == 2
        post("close")
        wait_until(lambda: post("history")["results"][0]["source"] == "model", "the conversation's summary")
