from datetime import timedelta

import pytest
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.models.jobs import Job
from memory.services.jobs import runner
from memory.services.jobs.queue import HANDLERS, RetryLater, enqueue
from memory.services.summaries import active
from tests.support.clients import run_jobs


def run(monkeypatch, *endings):
    """Runs one job once for each ending. SystemExit stands for a process that dies."""
    job_id, steps = enqueue("chore"), list(endings)

    def work(job):
        if ending := steps.pop(0):
            raise ending

    monkeypatch.setitem(HANDLERS, "chore", work)
    for _ in endings:
        Job.objects.update(due_at=timezone.now())
        try:
            runner.run_job(job_id)
        except SystemExit:
            runner.release_leases()
    return Job.objects.get()


def test_only_leases_lost_in_a_row_count(db, monkeypatch):
    deaths = [SystemExit] * (runner.MAX_LOST_LEASES - 1)
    assert run(monkeypatch, *deaths, RetryLater(1), *deaths, None).status == "done"


def test_busy_storage_is_waited_out_and_another_refusal_is_final(db, monkeypatch):
    busy = [Refusal("Busy", status=503, retry_after=1)] * (runner.MAX_ATTEMPTS + 1)
    job = run(monkeypatch, *busy, Refusal("No such file"), None)
    assert (job.status, job.error) == ("failed", "No such file")


@pytest.mark.parametrize("error", [ZeroDivisionError(), Refusal("Bad settings")])
def test_a_summary_that_fails_for_good_says_so_and_the_next_save_tries_again(api, monkeypatch, error):
    def broken(*arguments):
        raise error

    api.save(input="I want a haircut", output="When?")
    with monkeypatch.context() as patch:
        patch.setattr(active, "summary_settings", broken)
        run_jobs()
    slm = api.load()["visual"]["slm"]
    assert (slm["pending"], slm["error"]) == (False, Job.objects.get(status="failed").error)
    api.save(input="Friday", output="Fine")
    run_jobs()
    slm = api.load()["visual"]["slm"]
    assert (slm["source"], slm["error"]) == ("extractive", None)


def test_finished_jobs_are_deleted_after_a_day_and_waiting_ones_never(db):
    old = timezone.now() - timedelta(days=2)
    Job.objects.bulk_create(Job(kind="chore", key=status, status=status, due_at=old) for status in Job.Status.values)
    Job.objects.create(kind="chore", key="recent", status="done")
    runner.delete_finished_jobs()
    assert {job.key for job in Job.objects.all()} == {"pending", "running", "recent"}
