from collections import Counter

from memory.models.jobs import Job
from memory.services.jobs import lanes, runner
from tests.faults.writers import turn
from tests.support.model import SUMMARY
from tests.support.server import Deployment, wait_until


def test_a_model_that_hangs_holds_up_no_other_kind_of_job_and_no_other_project(loopback):
    loopback.script(lambda request: SUMMARY if "bk_999" in str(request) else loopback.release.wait(200) and SUMMARY)
    variables = {"SLM_URL": loopback.url, "SLM_MODEL": "m", "SLM_TIMEOUT_SECONDS": 200}
    # On PostgreSQL, the threads that wait are more than the connections.
    with Deployment(DATABASE_POOL=4, **variables) as deployment:
        key, other_key, server = deployment.key(), deployment.key("shop"), deployment.serve()
        for number in range(40):
            assert server.post("/api/v1/save", turn(f"t{number}", number), key=key)[0] == 200
        wait_until(lambda: len(loopback.requests) == 8, "the lane to fill")

        assert server.post("/api/v1/save", turn("other", 999), key=other_key)[0] == 200
        wait_until(lambda: deployment.rows("SELECT 1 FROM memory_summary"), "the other project's summary")
        assert server.post("/api/v1/erase", {"threadId": "t39"}, key=key)[0] == 200
        wait_until(lambda: deployment.rows("SELECT 1 FROM memory_job WHERE kind='compact' AND status='done'"), "a job")
        assert len(loopback.requests) == 9

        loopback.release.set()
        deployment.wait_for_jobs()
        assert deployment.rows("SELECT count(*) FROM memory_summary WHERE source='model'") == [(40,)]


def test_when_every_project_waits_for_one_model_each_still_gets_a_thread(settings):
    settings.WORKER_THREADS = 2
    turns = [(project, lanes.take_turns(Job(kind="hangs", project_id=project))) for project in range(6) for _ in "abc"]
    running = Counter(project for project, taken in turns if next(taken, None))
    assert running == {0: 2, 1: 2, 2: 2, 3: 2, 4: 1, 5: 1}
    # Those that found no room are run by the threads that did.
    assert sum(len(list(taken)) for _, taken in turns) == 18 - 10


def test_a_long_queue_hides_no_other_from_the_sweep(db, monkeypatch):
    Job.objects.bulk_create(Job(kind="many", key=str(number)) for number in range(300))
    last, nudged = Job.objects.create(kind="one"), []
    monkeypatch.setattr(runner, "nudge", nudged.append)
    runner.sweep_jobs()
    assert last.pk in nudged[:2]
