import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.models.executions import Execution, Load
from memory.models.storage.packing import pack
from tests.support.clients import ok

BOOKING = ("create_booking", {"slotId": "s_1"}, {"bookingId": "bk_9001"})


def replayed(api, loaded, **settings):
    return ok(api.post(f"executions/{loaded['id']}/replay", {"settings": settings}))


def test_unchanged_settings_give_the_same_bytes_after_later_changes(api, project):
    api.turn("My name is Ana", "Booked.", BOOKING)
    slow = api.load(input="Also a manicure")
    loaded = api.load(input="What did you do?", settings={"maxTokens": 900})
    api.save(id=slow["id"], output="Which day?", toolCalls=[])
    api.save(id=loaded["id"], output="I booked it.", toolCalls=[])
    api.turn("My name is Bia", "Booked.", BOOKING)
    project.settings, project.tool_kinds = {"preset": "productionNano"}, {"create_booking": "read"}
    project.save()

    again = replayed(api, loaded)

    assert (again["context"], again["identical"], again["differsBecause"]) == (loaded["context"], True, [])


def test_other_settings_give_another_context_and_nothing_is_stored(api):
    api.turn("Book " * 200, "Booked.", BOOKING)
    loaded = api.load()

    with CaptureQueriesContext(connection) as queries:
        again = replayed(api, loaded, maxChars=500)

    assert (again["identical"], again["differsBecause"]) == (False, ["settings"])
    assert again["chars"] <= 500 < again["originalChars"]
    assert [item["label"] for item in again["diff"]["changed"] if item["block"] == "conversationFrame"] == ["user"]
    assert all(query["sql"].startswith(("SELECT", "WITH RECURSIVE")) for query in queries)


def test_a_merge_into_an_earlier_turn_is_named(api):
    first = api.save(input="Book", messageId="m1")
    loaded = api.load()
    api.save(id=first["id"], output="Booked.")

    assert replayed(api, loaded)["differsBecause"] == ["merged"]


def test_a_deleted_turn_is_named(api):
    api.turn("Book", "Booked.", BOOKING)
    loaded = api.load()
    Execution.objects.filter(turn=1).delete()

    again = replayed(api, loaded)

    assert again["differsBecause"] == ["deleted"] and "bk_9001" not in again["context"]


def test_another_engine_is_named(api):
    loaded = api.load()
    Load.objects.update(engine_version="0", packed_context=pack('{"schema":"older"}'))

    assert replayed(api, loaded)["differsBecause"] == ["engine"]


def test_a_turn_with_no_load_shows_what_a_load_would_have_sent(api):
    api.turn("Book", "Booked.", BOOKING)
    saved = api.save(input="Thanks", output="Welcome.")

    again = replayed(api, saved)

    assert again["differsBecause"] == ["no_load"]
    assert "bk_9001" in again["context"] and "Welcome" not in again["context"]


@pytest.mark.parametrize(
    ("settings", "field"), [({"maxChars": 3}, "settings.maxChars"), ([1], "settings"), (0, "settings")]
)
def test_bad_settings_are_refused(api, settings, field):
    response = api.post(f"executions/{api.load()['id']}/replay", {"settings": settings})

    assert (response.status_code, response.json()["field"]) == (400, field)


def test_a_context_that_an_erasure_blanked_is_not_called_identical(api):
    api.save(threadId="a", contactId="ana", input="My email is ana@example.com", output="Noted")
    loaded = api.load(threadId="b", contactId="ana", input="Hi")
    ok(api.post("erase", {"threadId": "a"}))
    replayed = ok(api.post(f"executions/{loaded['id']}/replay", {}))
    assert (replayed["identical"], replayed["differsBecause"]) == (False, ["deleted"])
    assert "ana@example.com" not in replayed["context"]
