from datetime import timedelta

import pytest
from django.utils import timezone

from memory.engine.values import iso
from memory.models.executions import Execution
from memory.models.projects import Project
from memory.models.summaries import Summary
from memory.services.contacts.editing import update_contact
from memory.services.erasure import deleting, retention
from tests.support.clients import ok, run_jobs
from tests.support.traffic import settle, tables_holding

PAGE = "/p/salon/settings/privacy/retention"


def days_ago(days):
    return iso(timezone.now() - timedelta(days=days))


@pytest.fixture
def history(api, other_api):
    api.save(threadId="idle", contactId="marisol", input="zebrina", output="Oi", at=days_ago(90))
    api.save(threadId="active", input="Quero zebrina", output="Oi", at=days_ago(60))
    ok(api.post("close", {"threadId": "active"}))
    api.save(threadId="active", input="Ainda zebrina", output="Oi", at=days_ago(31), profile={"likes": "zebrina"})
    api.save(threadId="active", input="Agora quokka", output="Oi", at=days_ago(29))
    other_api.save(input="wombat", output="Oi", at=days_ago(90))
    settle()


def test_the_page_says_how_much_would_go_and_deletes_nothing_until_confirmed(owner, history):
    outlook = owner.post(PAGE, {"days": 30}).context["outlook"]
    assert (outlook.executions, outlook.of_executions, outlook.threads) == (3, 4, 1)
    retention.queue_retention()
    run_jobs()
    assert Execution.objects.count() == 5


def test_what_is_older_goes_with_all_that_was_derived_from_it(api, owner, project, history):
    owner.post(PAGE, {"days": 30, "confirmed": "yes"})
    settle()
    assert tables_holding("zebrin") == tables_holding("marisol") == []
    assert tables_holding("wombat")
    context = api.context(threadId="active")
    assert "quokka" in str(context) and "previousConversations" not in context
    assert project.audit_events.get(area="erasure").details == {"days": 30, "count": 3}


@pytest.mark.parametrize("closed", [False, True])
def test_old_turns_that_came_after_newer_ones_leave_no_quote(api, project, closed, monkeypatch):
    monkeypatch.setattr(deleting, "BATCH", 1)
    api.save(input="Agora quokka", output="Oi")
    ok(api.post("close", {"threadId": "t1"}))
    for days in (90, 89):
        api.save(input="Quero zebrina", output="Oi", at=days_ago(days))
    api.save(input="E wombat", output="Oi")
    settle()
    if closed:
        ok(api.post("close", {"threadId": "t1"}))
        settle()
    assert "Summary" in tables_holding("zebrin")
    untouched = Summary.objects.get(conversation__first_turn=1)

    retention.set_retention(project=project, days=30, actor="ana")
    settle()
    assert tables_holding("zebrin") == []
    assert "Summary" in tables_holding("wombat") and Summary.objects.filter(pk=untouched.pk).exists()


def test_a_thread_loses_the_name_that_an_expired_turn_gave(api, project):
    for thread, name, days in (("old", "Marisol", 90), ("new", "Caio", 9)):
        api.save(threadId=thread, input="Oi", output="Oi", profile={"name": name}, at=days_ago(days))
        api.save(threadId=thread, input="Voltei", output="Oi")
    retention.set_retention(project=project, days=30, actor="ana")
    settle()
    assert {row["threadId"]: row["name"] for row in ok(api.get("threads"))["results"]} == {"old": None, "new": "Caio"}


def test_a_contact_that_an_operator_wrote_about_stays(project, history):
    update_contact(contact=project.contacts.get(), actor="ana", notes="Pays late")
    retention.set_retention(project=project, days=30, actor="ana")
    run_jobs()
    assert project.contacts.get().notes == "Pays late" and project.threads.count() == 1


def test_a_job_that_runs_out_of_time_carries_on_in_another(project, history, monkeypatch):
    monkeypatch.setattr(retention, "_SECONDS_A_JOB", 0)
    retention.set_retention(project=project, days=1, actor="ana")
    run_jobs()
    assert not project.threads.exists() and project.jobs.filter(kind="retention").count() == 3


def test_turning_it_off_stops_a_job_that_waits(owner, project, history):
    retention.set_retention(project=project, days=1, actor="ana")
    owner.post(PAGE, {"days": ""})
    run_jobs()
    assert Execution.objects.count() == 5


@pytest.mark.parametrize("days", ["0", "-3", "soon", "9" * 30])
def test_a_bad_period_is_not_saved(owner, days):
    assert owner.post(PAGE, {"days": days, "confirmed": "yes"}).context["retention"].errors
    assert Project.objects.get().retention_days is None
