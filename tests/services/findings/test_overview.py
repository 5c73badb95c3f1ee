import html
import re
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from memory.engine import measures
from memory.models.executions import Execution
from memory.models.rollups import Rollup
from memory.models.threads import Thread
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
    assert (week["executions"], week["threads"], week["findings"]["count"], week["tokens"]["count"]) == (2, 1, 1, 700)
    assert [(row["name"], row["calls"], row["rate"]) for row in week["tools"]["rows"]] == [("book", 2, 50)]
    assert [(row["name"], row["count"]) for row in week["tags"]] == [("vip", 2), ("retry", 1)]
    assert (week["feedback"]["bad"], week["context"]["budget"]) == (1, 20_000)
    assert week["response"]["median"] == pytest.approx(2000, rel=0.25)
    month = owner.get(PAGE, {"days": "30"}).context
    assert (month["executions"], month["threads"]) == (3, 2)


@pytest.mark.parametrize(
    ("days", "zone"), [("1", "UTC"), ("7", "America/Sao_Paulo"), ("7", "Asia/Kolkata"), ("90", "UTC")]
)
def test_the_links_of_charts_lead_to_the_threads_behind_them(busy, owner, days, zone):
    owner.cookies["tembory_zone"] = zone
    links = set(re.findall(r'href="(/p/salon/threads\?[^"]+)"', owner.get(PAGE, {"days": days}).text))
    assert len(links) >= 8
    for link in links:
        assert bool(owner.get(html.unescape(link)).context["rows"]) == ("rating=1" not in link), link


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
    Thread.objects.update(counted_hour=None)
    totals.count_executions()
    assert kept == stored_totals() != []


def test_what_is_deleted_leaves_no_total_behind(busy):
    totals.count_executions()
    with write_transaction():
        totals.uncount(Execution.objects.all())
        totals.uncount_threads(Thread.objects.all())
    assert stored_totals() == []


@given(st.lists(st.integers(50, 3_000_000), min_size=1).filter(lambda times: len(times) % 2))
def test_the_median_is_within_a_band_of_the_true_one(times):
    bands = {}
    for ms in times:
        cells = measures.execution_cells(duration_ms=ms, context_chars=0, max_chars=0, intent="", rating=0, tags=[])
        band = next(int(cell.label) for cell in cells if cell.metric == measures.DURATION_BAND)
        bands[band] = bands.get(band, 0) + 1
    assert measures.percentile(bands, 0.5) == pytest.approx(sorted(times)[len(times) // 2], rel=0.27)


def test_a_findings_bar_leads_to_the_findings_that_it_counts(api, owner):
    for status in ("open", "resolved", "dismissed"):
        [found] = api.turn("Cancela", "Não deu", ("cancel", {}, {"error": "locked"}), threadId=status)["findings"]
        if status != "open":
            owner.post(f"/p/salon/findings/{found['id']}/decide", {"status": status})
    findings = owner.get(PAGE).context["findings"]
    [bar], [kind] = [bar for bar in findings["chart"]["bars"] if bar["pieces"]], findings["kinds"]
    assert findings["count"] == kind["count"] == 2
    for link in (bar["url"], kind["url"]):
        listed = owner.get(link)
        assert {row["thread"].label for row in listed.context["rows"]} == {"open", "resolved"}
        assert "Finding: Open, Resolved" in listed.text
