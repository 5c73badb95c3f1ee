from datetime import timedelta

import pytest
from django.utils import timezone

from memory.models.audit import AuditEvent
from memory.models.findings import Finding
from memory.services.findings import decisions as finding_decisions
from memory.services.threads.totals import count_executions
from tests.support.clients import run_jobs, sign_in
from tests.support.forms import form_with

INBOX = "/p/salon/findings"


def fail(api, tool="book", times=1, days_ago=0, error="slot taken"):
    at = (timezone.now() - timedelta(days=days_ago)).isoformat()
    calls = [{"name": tool, "input": {}, "output": {"error": error}}] * times
    return api.save(input="Book", output="Sorry.", toolCalls=calls, at=at)


def groups(client, status="open"):
    rows = client.get(INBOX, {"status": status}).context["rows"]
    return [(row["code"], row["tool"], row["count"]) for row in rows]


def test_findings_are_grouped_by_code_and_tool_with_their_trend(api, other_api, owner):
    fail(api, times=3)
    fail(api, days_ago=9)
    fail(api, "pay", days_ago=200)
    api.turn("Book", "Booked!", threadId="t2")
    fail(other_api, "theirs")
    assert groups(owner) == [("unbacked_claim", "", 1), ("tool_failed", "book", 4), ("tool_failed", "pay", 1)]
    assert "3 this week, was 1" in owner.get(INBOX).text


def test_a_group_lists_its_findings_in_pages_with_links_to_the_evidence(api, owner):
    fail(api, times=20, error="<script>alert(1)</script>")
    fail(api, times=10)
    first = owner.get(f"{INBOX}/tool_failed", {"tool": "book"})
    assert "?turn=2&amp;panel=tools#call-9" in first.text
    assert "&lt;script&gt;alert(1)" in first.text
    older = owner.get(f"{INBOX}/tool_failed", {"tool": "book", "cursor": first.context["cursor"]})
    assert [len(page.context["cards"]) for page in (first, older)] == [25, 5]


def test_one_finding_is_resolved_and_reopened_and_both_are_audited(api, owner):
    address = f"{INBOX}/{fail(api, times=2)['findings'][0]['id']}/decide"
    assert owner.post(address, {"status": "resolved", "next": INBOX}).url == INBOX
    assert groups(owner) == groups(owner, "resolved") == [("tool_failed", "book", 1)]
    owner.post(address, {"status": "open"})
    assert (groups(owner), groups(owner, "resolved")) == ([("tool_failed", "book", 2)], [])
    assert AuditEvent.objects.filter(area="finding", actor=owner.user.username).count() == 2


def test_a_large_group_is_dismissed_by_a_job_that_spares_newer_findings(api, owner, monkeypatch):
    monkeypatch.setattr(finding_decisions, "_BATCH", 4)
    fail(api, times=10)
    owner.post(f"{INBOX}/tool_failed/decide", {"tool": "book", "status": "dismissed"})
    fail(api)
    run_jobs()
    assert groups(owner) + groups(owner, "dismissed") == [("tool_failed", "book", 1), ("tool_failed", "book", 10)]


def test_muting_covers_one_tool_now_and_later_and_can_be_undone(api, owner):
    fail(api)
    owner.post(f"{INBOX}/tool_failed/decide", {"tool": "book", "status": "muted"})
    assert [fail(api, tool)["findings"][0]["status"] for tool in ("book", "pay")] == ["muted", "open"]
    assert (groups(owner), groups(owner, "muted")) == ([("tool_failed", "pay", 1)], [("tool_failed", "book", 2)])
    owner.post(f"{INBOX}/tool_failed/decide", {"tool": "book", "status": "unmuted"})
    assert groups(owner) == [("tool_failed", "book", 2), ("tool_failed", "pay", 1)]


def test_a_decision_needs_an_operator_of_the_project_and_a_real_status(api, other_api, owner, project):
    mine, theirs = (f"{INBOX}/{fail(client)['findings'][0]['id']}/decide" for client in (api, other_api))
    assert sign_in(project, "viewer").post(mine, {"status": "resolved"}).status_code == 403
    assert owner.post(theirs, {"status": "resolved"}).status_code == 404
    assert owner.post(mine, {"status": "gone"}).status_code == 400
    assert owner.get(f"{INBOX}/no_such_code").status_code == 404
    assert not Finding.objects.exclude(status="open").exists()


@pytest.mark.parametrize(
    ("path", "queries"), [("findings", 11), ("findings/tool_failed?tool=t0", 11), ("overview", 14)]
)
def test_a_page_runs_the_same_queries_however_much_is_stored(api, owner, django_assert_num_queries, path, queries):
    for tools in (1, 6):
        for number in range(tools):
            fail(api, f"t{number}", times=3, days_ago=number)
        count_executions()
        with django_assert_num_queries(queries):
            assert owner.get(f"/p/salon/{path}").status_code == 200


def test_resolve_all_keeps_to_the_dates_shown(api, owner):
    for days_ago in (0, 5, 10):
        fail(api, days_ago=days_ago)
    day = (timezone.now() - timedelta(days=5)).date()
    form = form_with(owner, f"{INBOX}/tool_failed?tool=book&first_day={day}&last_day={day}", "up_to")
    form.send(owner, status="resolved")
    assert list(Finding.objects.order_by("at").values_list("status", flat=True)) == ["open", "resolved", "open"]
