from datetime import timedelta

import pytest
from django.utils import timezone

from memory.models.executions import Execution
from memory.models.findings import Finding
from memory.services.findings.decisions import decide
from memory.services.findings.recording import finding_json, mark_missing_saves, raise_finding
from memory.services.threads.locking import lock_thread_by_id
from tests.services.findings.test_cases import codes
from tests.support.clients import ok

SLOTS = ("check_slots", {"day": "friday"}, {"slots": [{"providerId": "prv_481", "time": "14:00"}]})
BOOK = ("book", {"providerId": "prv_481"}, {"bookingId": "bk_1"})
FAILS = {"name": "book", "input": {"day": "friday"}, "output": {"error": "slot taken"}}


def test_a_merge_works_findings_out_again_and_keeps_what_an_operator_decided(api):
    saved = api.save(input="Book it", output="Booked!")
    assert codes(saved) == ["tools_not_captured"]
    merged = api.save(id=saved["id"], toolCalls=[FAILS])
    assert codes(merged) == ["unbacked_claim", "tool_failed"]
    decide(Finding.objects.get(code="tool_failed"), "dismissed", actor="ana")
    retried = api.save(id=saved["id"], toolCalls=[FAILS, FAILS | {"output": {"bookingId": "bk_1"}}])
    assert [(found["id"], found["status"]) for found in retried["findings"]] == [
        (merged["findings"][1]["id"], "dismissed")
    ]
    assert Finding.objects.count() == 1


def test_a_load_with_no_save_is_flagged_after_15_minutes_until_a_late_save_comes(api):
    loaded = api.load(input="Oi")
    assert mark_missing_saves(timezone.now() + timedelta(minutes=14)) == 0
    assert [mark_missing_saves(timezone.now() + timedelta(minutes=16)) for _ in range(2)] == [1, 0]
    stored = ok(api.get(f"executions/{loaded['id']}"))
    assert (codes(stored), stored["visual"]["save"]["status"]) == (["never_saved"], "missing")
    assert codes(api.save(id=loaded["id"], output="Olá", toolCalls=[])) == []
    assert not Finding.objects.exists()


def test_a_summary_finding_is_raised_once_and_outlives_a_merge(api):
    saved = api.save(input="Oi", output="Olá", toolCalls=[])
    for values in (["bk_7"], ["bk_8", "bk_9"]):
        with lock_thread_by_id(Execution.objects.get().thread_id) as writer:
            row = raise_finding(writer, Execution.objects.get(), "summary_ungrounded", {"values": values})
    assert finding_json(row)["message"] == "The summary model stated bk_8, bk_9, which it had not been given."
    assert codes(api.save(id=saved["id"], tags=["late"])) == ["summary_ungrounded"]


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"lastTools": 0}, "lastTools"),
        ({"blocks": {"toolEvidence": False}}, "toolEvidence"),
        ({"maxChars": 500}, "maxChars"),
    ],
)
def test_fetching_again_what_was_left_out_names_the_setting_that_would_have_kept_it(api, settings, fix):
    prices = ("get_prices", {"area": "hair"}, {"notes": [f"Service {n} costs {n}0 reais" for n in range(40)]})
    api.turn("Prices?", "From 10.", prices)
    (finding,) = api.turn("And the dearest?", "390.", prices, settings=settings)["findings"]
    assert finding["code"] == "needed_but_left_out"
    assert fix in finding["fix"]


def test_fetching_again_is_no_fault_of_memory_when_the_result_was_sent_or_has_changed(api):
    api.turn("Slots?", "14:00", SLOTS)
    assert codes(api.turn("Sure?", "Yes", SLOTS)) == []
    assert (
        codes(api.turn("And now?", "None", (*SLOTS[:2], {"slots": "none left today"}), settings={"lastTools": 0})) == []
    )


def test_an_id_past_the_cap_on_facts_is_not_called_unknown(api):
    api.turn("List them", "Here.", ("list_rooms", {}, {"rooms": [{"roomId": f"rm_{n}"} for n in range(1000, 1900)]}))
    assert codes(api.turn("The last", "Ok.", ("hold_room", {"roomId": "rm_1899"}, {"ok": True}))) == []
    assert codes(api.turn("The next", "Ok.", ("hold_room", {"roomId": "rm_189"}, {"ok": True}))) == ["unknown_id"]


def test_an_id_that_names_the_thread_or_that_the_user_typed_loosely_is_known(api):
    phone = {"threadId": "5511900000101@s.whatsapp.net"}
    api.turn("My order is a-77", "Ok.", ("get_shop", {}, {"phone": "5511933334444", "orderId": "A-11"}), **phone)
    assert (
        codes(api.turn("Go on", "Ok.", ("notify", {"phone": "5511900000101", "orderId": "A-77"}, "ok"), **phone)) == []
    )


def test_another_threads_ids_and_actions_count_for_nothing(api):
    api.turn("Book", "Booked.", ("check_slots", {}, {"providerId": "prv_999"}), BOOK, threadId="other")
    api.turn("Slots?", "14:00", SLOTS)
    assert codes(api.turn("Yes", "Booked.", BOOK)) == []
    assert codes(api.turn("More", "Booked.", ("book", {"providerId": "prv_999"}, {"ok": True}))) == ["unknown_id"]


def test_an_id_is_stale_within_one_turn_and_current_again_once_a_tool_returns_it(api):
    def quote(number):
        return ("get_quote", {"plan": "gold"}, {"quoteId": f"qt_{number}"})

    accept = ("accept_quote", {"quoteId": "qt_1"}, {"error": "busy"})
    assert "stale_id" in codes(api.turn("Gold", "Sorry.", quote(1), quote(2), accept))
    assert "stale_id" in codes(api.turn("Again", "Sorry.", accept))
    assert "stale_id" not in codes(api.turn("Again", "Sorry.", quote(1), accept))


def test_booking_again_after_cancelling_is_no_repeat(api):
    api.turn("Book", "Booked.", SLOTS, BOOK)
    api.turn("Cancel", "Cancelled.", ("cancel_booking", {"bookingId": "bk_1"}, {"ok": True}))
    assert codes(api.turn("Book after all", "Booked.", BOOK)) == []
    assert codes(api.turn("ok", "ok", BOOK)) == ["repeated_side_effect"]


def test_calls_whose_input_n8n_stripped_are_not_called_repeats(api):
    step = {"action": {"tool": "cancel_order", "toolInput": {}}, "observation": '{"ok": true}'}
    step["action"]["log"] = 'Calling cancel_order with input: {"id":"call_1"}'
    replies = [api.save(input="Cancel", output="Cancelled.", intermediateSteps=[step]) for _ in range(2)]
    assert [codes(reply) for reply in replies] == [[], []]


def test_a_reminder_of_an_action_that_memory_could_not_see_is_no_alarm(api):
    api.save(input="Book Friday", output="Booked!")
    assert codes(api.turn("Thanks", "You're welcome. I booked it for Friday.")) == []


def test_a_turn_of_many_failures_has_a_bounded_number_of_findings(api):
    assert len(api.save(input="Go", output="Sorry", toolCalls=[FAILS] * 100)["findings"]) == 20
