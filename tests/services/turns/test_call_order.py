"""A later, fuller report of a turn's calls also tells their order."""

from memory.models.tool_events import FactEntry
from tests.support.clients import ok

CHECK = {"name": "check_slots", "input": {}, "output": {"slots": [{"slotId": "sl_2"}]}}
HOLD = {"name": "hold_slot", "input": {"slotId": "sl_2"}, "output": {"holdId": "hd_5"}}
BOOK = {"name": "create_booking", "input": {"slotId": "sl_2"}, "output": {"bookingId": "bk_9"}}
SEND = {"name": "send_sms", "input": {}, "output": {"ok": True}}


def test_earlier_rounds_that_arrive_later_go_first(api):
    api.save(input="Slots?", output="One", toolCalls=[CHECK | {"output": {"slots": [{"slotId": "sl_1"}]}}])
    turn = {"messageId": "m2", "input": "Another day", "output": "Booked"}
    assert [fault["code"] for fault in api.save(**turn, toolCalls=[BOOK])["findings"]] == ["unknown_id"]
    before = api.load(input="Thanks")

    merged = api.save(**turn, toolCalls=[CHECK, HOLD, BOOK, SEND])

    names = [call["name"] for call in (CHECK, HOLD, BOOK, SEND)]
    assert [call["name"] for call in merged["toolCalls"]] == names
    assert [call["name"] for call in ok(api.get(f"executions/{merged['id']}"))["toolCalls"]] == names
    assert merged["findings"] == []
    assert FactEntry.objects.get(value="bk_9").position == 2
    assert ok(api.post(f"executions/{before['id']}/replay", {}))["identical"]
    assert api.save(**turn, toolCalls=[CHECK, HOLD, BOOK, SEND])["status"] == "duplicate"
