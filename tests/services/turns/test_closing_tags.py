"""The tags that a conversation is closed with, in the lists."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memory.engine.values import iso
from memory.models.executions import Tag
from memory.models.projects import Project
from memory.services.erasure.retention import set_retention
from memory.services.reports import listing
from tests.support.clients import ok
from tests.support.traffic import export, records, restore, settle, tables_holding


def close(api, *tags):
    ok(api.post("close", {"threadId": "t1", "tags": tags}))


def turns(api, tag):
    return sorted(row["turn"] for row in ok(api.get("executions", tag=tag))["results"])


@pytest.mark.parametrize("few", [1, 500])
def test_the_lists_and_an_export_find_each_turn_of_the_conversation_once(api, monkeypatch, few):
    monkeypatch.setattr(listing, "_FEW", few)
    api.save(input="Before", output="ok")
    close(api)
    api.save(input="One", output="ok", tags=["won"])
    late = api.load(input="Two")
    api.save(threadId="other", input="Elsewhere", output="ok")
    close(api, "won", "vip")
    assert Tag.objects.count() == 4
    api.save(id=late["id"], output="ok", tags=["vip"])
    api.save(input="After", output="ok")
    assert turns(api, "won") == turns(api, "vip") == [2, 3]
    assert [row["threadId"] for row in ok(api.get("threads", tag="vip"))["results"]] == ["t1"]
    assert [record["input"] for record in records(export(api, tag="won"))] == ["One", "Two"]


@pytest.mark.parametrize("imported_while_open", [False, True])
def test_they_come_with_an_import(api, other_api, imported_while_open):
    shop = Project.objects.get(slug="shop")
    api.save(input="One", output="ok", tags=["won"])
    api.save(input="Two", output="ok", tags=["last"])
    if imported_while_open:
        restore(shop, export(api))
    close(api, "won", "vip")
    for _ in range(2):
        restore(shop, export(api, tag="last") if imported_while_open else export(api))
    assert turns(other_api, "won") == turns(other_api, "vip") == [1, 2]
    assert Tag.objects.filter(project=shop).count() == 5


def test_they_stay_while_any_turn_does_and_go_with_the_last(api, project):
    api.save(input="Recent", output="ok")
    api.save(input="Old", output="ok", at=iso(timezone.now() - timedelta(days=90)))
    close(api, "zebrina")
    set_retention(project=project, days=30, actor="ana")
    settle()
    assert turns(api, "zebrina") == [1]
    ok(api.post("erase", {"threadId": "t1"}))
    assert tables_holding("zebrina") == []
