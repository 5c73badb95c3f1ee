import html
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from memory.models.executions import Execution
from memory.models.rollups import Rollup
from memory.services.store.transactions import write_transaction
from memory.services.threads import totals

PAGE = "/p/salon/overview"


def stored_totals():
    return sorted(Rollup.objects.values_list("span", "metric", "start", "label", "count", "total"))


@pytest.fixture
def busy(api):
    failing = {"name": "book", "output": {"error": "slot taken"}}
    loaded = api.load(input="Book Friday")
    api.save(id=loaded["id"], output="Sorry.", toolCalls=[failing], durationMs=2000, tags=["vip"])
    api.post("feedback", {"id": loaded["id"], "rating": -1})
    api.save(input="Again", output="Booked!", toolCalls=[failing | {"output": {"ok": True}}], tags=["vip", "retry"])
    last_month = (timezone.now() - timedelta(days=20)).isoformat()
    api.save(threadId="t2", input="Oi", output="Olá", toolCalls=[], at=last_month)


def test_the_figures_are_those_of_the_chosen_period(busy, owner, project, other_api):
    other_api.turn("Oi", "Booked!")
    totals.count_summary_tokens(project.pk, 700)
    week = owner.get(PAGE).context
    assert [figure.count for figure in (week["executions"], week["threads"], week["findings"]["all"])] == [2, 1, 1]
    assert week["tokens"]["count"] == 700
    assert [(row["name"], row["calls"].count, row["rate"]) for row in week["tools"]["rows"]] == [("book", 2, 50)]
    assert [(row["name"], row["figure"].count) for row in week["tags"]] == [("vip", 2), ("retry", 1)]
    assert (week["feedback"]["bad"].count, week["context"]["budget"]) == (1, 20_000)
    assert week["response"]["median"] == pytest.approx(2000, rel=0.25)
    month = owner.get(PAGE, {"days": "30"}).context
    assert (month["executions"].count, month["threads"].count) == (3, 2)


@pytest.mark.parametrize(
    ("days", "zone"), [("1", "UTC"), ("7", "America/Sao_Paulo"), ("7", "Asia/Kolkata"), ("90", "UTC")]
)
def test_every_figure_is_the_length_of_the_list_that_it_leads_to(busy, api, owner, project, days, zone):
    project.settings = {"timeZone": zone}
    project.save()
    midnight = timezone.now().astimezone(project.zone).replace(hour=0, minute=0, second=0)
    for minutes in (-1, 0, -24 * 60 * 6, -24 * 60 * 6 - 1):
        api.save(threadId=minutes, input="Oi", output="Olá", at=(midnight + timedelta(minutes=minutes)).isoformat())
    figures = set(re.findall(r'href="([^"]+)" data-figure="(\d+)"', owner.get(PAGE, {"days": days}).text))
    assert len(figures) >= 8
    for link, count in figures:
        assert len(owner.get(html.unescape(link)).context["rows"]) == int(count), link


def test_an_empty_project_and_an_unknown_period_get_a_helpful_page(owner):
    assert "No turns in this period" in owner.get(PAGE, {"days": "soon"}).text


def test_totals_kept_step_by_step_equal_those_counted_afresh(api):
    loaded = api.load(input="Book Friday")
    yesterday = (timezone.now() - timedelta(days=1)).isoformat()
    for step in (
        lambda: api.save(id=loaded["id"], output="Booked!", at=yesterday),
        lambda: api.save(id=loaded["id"], toolCalls=[{"name": "book", "output": {"error": "no"}}], tags=["vip"]),
        lambda: api.post("feedback", {"id": loaded["id"], "rating": 1}),
        lambda: api.post("feedback", {"id": loaded["id"], "rating": -1}),
    ):
        totals.count_executions()
        step()
    totals.count_executions()
    kept = stored_totals()
    Rollup.objects.all().delete()
    Execution.objects.update(counted=[], needs_counting=True)
    totals.count_executions()
    assert kept == stored_totals() != []


def test_what_is_deleted_leaves_no_total_behind(busy):
    totals.count_executions()
    with write_transaction():
        totals.uncount(Execution.objects.all())
    assert stored_totals() == []


def test_the_percentiles_of_many_turns_are_right_to_two_figures(api, owner, monkeypatch):
    monkeypatch.setattr("memory.services.reports.statistics._MOST_TURNS_SORTED", 4)
    for ms in (7, 640, 1749, 9000, 12_345):
        api.save(input=f"Oi {ms}", output="Olá", durationMs=ms)
    response = owner.get(PAGE).context["response"]
    assert (response["median"], response["slow"]) == (1700, 12_000)


@pytest.mark.parametrize("times", [[900], [50, 700, 3_000_000], [10, 20, 30, 40, 9000]])
def test_the_median_is_the_true_one(api, owner, times):
    for ms in times:
        api.save(input=f"Oi {ms}", output="Olá", durationMs=ms)
    assert owner.get(PAGE).context["response"]["median"] == sorted(times)[len(times) // 2]


def test_a_findings_bar_leads_to_the_findings_that_it_counts(api, owner):
    for status in ("open", "resolved", "dismissed"):
        [found] = api.turn("Cancela", "Não deu", ("cancel", {}, {"error": "locked"}), threadId=status)["findings"]
        if status != "open":
            owner.post(f"/p/salon/findings/{found['id']}/decide", {"status": status})
    findings = owner.get(PAGE).context["findings"]
    [bar], [kind] = [bar for bar in findings["chart"]["bars"] if bar["pieces"]], findings["kinds"]
    assert findings["all"].count == kind["figure"].count == 2
    for link in (bar["figure"].url, kind["figure"].url):
        listed = owner.get(link)
        assert {row["execution"].thread.label for row in listed.context["rows"]} == {"open", "resolved"}
        assert "Finding: Open, Resolved" in listed.text
