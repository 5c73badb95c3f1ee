"""GET /threads and GET /executions."""

import pytest

from memory.services.reports import listing, lookup
from tests.support.clients import ok


@pytest.fixture(params=["by id", "by walking"])
def filled(request, api, monkeypatch):
    if request.param == "by walking":
        monkeypatch.setattr(listing, "_FEW", 1)
    booking = {"name": "create_booking", "input": {}, "output": {"bookingId": "BK_9001"}}
    failure = {"name": "cancel_order", "input": {}, "output": {"error": "locked"}}
    api.save(threadId="5511", contactId="ana", input="A", output="a", toolCalls=[booking], at="2026-03-01T10:00:00Z")
    api.save(threadId="5511", input="B", output="b", toolCalls=[], tags=["vip"], at="2026-03-02T10:00:00Z")
    api.save(threadId="5511", namespace="sales", input="C", output="c", toolCalls=[], at="2026-03-03T10:00:00Z")
    api.save(threadId="web-7", runId=88, input="D", output="d", toolCalls=[failure], profile={"name": "João"})
    return api


@pytest.mark.parametrize(
    ("query", "inputs", "threads"),
    [
        ({}, "DCBA", 3),
        ({"threadId": "5511"}, "CBA", 2),
        ({"thread_id": "5511", "namespace": "sales"}, "C", 1),
        ({"threadId": "5511", "scope": "thread"}, "BA", 1),
        ({"contactId": "ana"}, "BA", 1),
        ({"contactId": "nobody"}, "", 0),
        ({"tag": "vip"}, "B", 1),
        ({"finding": "tool_failed"}, "D", 1),
        ({"tool": "create_booking"}, "A", 1),
        ({"toolStatus": "error"}, "D", 1),
        ({"q": "bk_9001"}, "A", 1),
        ({"q": "88"}, "D", 1),
        ({"q": "joao"}, "D", 1),
        ({"q": "%"}, "", 0),
        ({"since": "2026-03-02T07:00:00-03:00", "until": "2026-03-03T11:00:00 01:00"}, "B", 1),
    ],
)
def test_filters(filled, other_api, query, inputs, threads):
    assert "".join(row["input"] for row in ok(filled.get("executions", **query))["results"]) == inputs
    assert len(ok(filled.get("threads", **query))["results"]) == threads
    assert ok(other_api.get("executions", **query))["results"] == ok(other_api.get("threads", **query))["results"] == []


@pytest.mark.parametrize("start", ["55", "5511", "an"])
def test_an_old_thread_is_found_by_the_start_of_its_id_or_its_contacts(api, monkeypatch, start):
    monkeypatch.setattr(lookup, "_RECENT_THREADS", 0)
    api.save(threadId="5511", contactId="ana"), api.save(threadId="4411", contactId="bia")
    assert [row["threadId"] for row in ok(api.get("threads", q=start))["results"]] == ["5511"]


@pytest.mark.parametrize("route", ["threads", "executions"])
def test_following_next_visits_every_row_once_even_at_equal_times(api, route):
    for number in range(5):
        api.save(threadId=number, input="Oi", output="Olá", at="2026-03-01T10:00:00Z")
    page = ok(api.get(route, limit=2))
    seen = [row["threadId"] for row in page["results"]]
    while page["next"]:
        page = ok(api.client.get(page["next"]))
        seen += [row["threadId"] for row in page["results"]]
    assert seen == list("43210")


@pytest.mark.parametrize("query", [{"limit": "0"}, {"limit": "²"}, {"cursor": "x"}, {"since": "soon"}, {"rating": "5"}])
def test_a_bad_parameter_is_named(api, query):
    response = api.get("executions", **query)
    assert (response.status_code, response.json()["field"]) == (400, next(iter(query)))


@pytest.mark.parametrize("route", ["threads", "executions", "export"])
@pytest.mark.parametrize("field", ["threadId", "contactId"])
def test_an_empty_name_does_not_match_everyone(api, route, field):
    response = api.get(route, **{field: ""})
    assert (response.status_code, response.json()["field"]) == (400, field)


def test_a_misspelt_filter_is_named(api):
    assert ok(api.get("executions", tags="vip", limit=5))["warnings"] == ["Unknown fields were ignored: tags."]


@pytest.mark.parametrize("route", ["threads", "executions", "contacts", "export"])
@pytest.mark.parametrize(
    "query", [{"contact": "x"}, {"contcatId": "x"}, {"thraedId": "x"}, {"phone": "x"}, {"de": "ana"}]
)
def test_an_unknown_filter_that_would_pick_one_customer_is_refused(api, route, query):
    api.save(contactId="ana", input="Oi", output="Olá")
    response = api.get(route, **query)
    assert (response.status_code, response.json()["code"], response.json()["field"]) == (400, "unknown_field", *query)


@pytest.mark.parametrize(
    ("name", "wrong", "right"),
    [
        ("toolStatus", "failed", "error"),
        ("finding", "tool-failed", "tool_failed"),
        ("findingStatus", "opened", "open"),
        ("saveStatus", "ok", "saved"),
        ("intent", "chat", "general"),
    ],
)
def test_a_misspelt_value_is_not_mistaken_for_an_empty_list(api, name, wrong, right):
    api.turn("Oi", "Não deu", ("cancel", {}, {"error": "locked"}))
    [warning] = ok(api.get("executions", **{name: wrong}))["warnings"]
    assert warning.startswith(name) and right in warning
    listed = ok(api.get("executions", **{name: right}))
    assert len(listed["results"]) == 1 and "warnings" not in listed
