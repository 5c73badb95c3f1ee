from memory.engine.values import compact
from tests.support.snapshots import blocks, snapshot_of

LOOKUP = ("get_order", {"orderId": "ord_1"}, {"orderId": "ord_1", "status": "open"})
PREVIEW = ("cancel_order", {"orderId": "ord_1", "confirm": False}, {"status": "preview", "refund": 20})
CANCEL = ("cancel_order", {"orderId": "ord_1", "confirm": True}, {"status": "cancelled"})


def test_small_talk_has_no_task():
    sent = blocks(snapshot_of(("Where is it?", "Open.", LOOKUP), ("Nice day", "It is."), input="Thanks!"))

    assert sent["workingMemory"] == {"intent": "general"}
    assert "statusAnswerMaterial" not in sent


def test_a_status_question_gets_counts_and_discourages_repeats():
    sent = blocks(snapshot_of(("Cancel", "Done.", LOOKUP, CANCEL), input="O que você já fez?"))

    assert sent["statusAnswerMaterial"]["cancel_order"] == {"calls": 1, "success": 1, "last": "today 12:00"}
    assert sent["toolReuseGuard"]["doNotRepeatTools"] == ["cancel_order"]


def test_a_preview_awaits_confirmation_until_the_action_runs():
    asked = ("Cancel", "Sure?", LOOKUP, PREVIEW)

    before, after = blocks(snapshot_of(asked)), blocks(snapshot_of(asked, ("Yes", "Done.", CANCEL)))

    assert before["decisionState"]["awaitingConfirmation"] == [{"turn": 1, "tool": "cancel_order", "ids": ["ord_1"]}]
    assert "decisionState" not in after and "goal" not in after["workingMemory"]
    assert after["freshness"]["outdatedInTurns"] == {"get_order": [1]}


def test_the_last_error_stands_until_the_tool_works():
    failed = ("Cancel", "It failed.", ("cancel_order", {"orderId": "ord_1"}, {"error": "order locked"}))

    assert blocks(snapshot_of(failed))["workingMemory"]["lastError"]["error"] == "order locked"
    assert "lastError" not in blocks(snapshot_of(failed, ("Again", "Done.", CANCEL)))["workingMemory"]


def test_a_fresher_answer_to_the_same_question_replaces_the_older_one():
    def asks(answer):
        return ("Which service?", "Found it.", ("find_service", {"name": "haircut"}, {"serviceId": answer}))

    text = compact(blocks(snapshot_of(asks("svc_1"), asks("svc_2"))))

    assert "svc_2" in text and "svc_1" not in text


def test_list_members_created_ids_and_typed_ids_replace_nothing():
    snapshot = snapshot_of(
        ("Slots?", "Two.", ("list_slots", {"day": "friday"}, [{"slotId": "s_1"}, {"slotId": "s_2"}])),
        ("Both", "Done.", *[("create_booking", {"n": 1}, {"bookingId": made}) for made in ("bk_1", "bk_2")]),
        ("My bookingId is bk_3", "I cannot find it."),
    )

    sent = blocks(snapshot, lastTools=0, lastTurns=0, blocks={"memoryCompression": False, "actionLedger": False})

    assert all(value in compact(sent["canonicalFacts"]) for value in ("s_1", "s_2", "bk_1", "bk_2", "bk_3"))
