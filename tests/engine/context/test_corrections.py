from memory.engine.snapshot import ActiveSummary, Correction, Outside
from memory.engine.values import compact
from tests.support.snapshots import blocks, built, snapshot_of

TURN = (
    "My email is ana@example.com",
    "Noted, ANA@example.com.",
    ("get_customer", {"email": "ana@example.com"}, {"customerId": "c_1", "parentId": "c_10"}),
)


def corrected(*corrections):
    return snapshot_of(
        TURN,
        corrections=corrections,
        summary=ActiveSummary("- Wrote from ana@example.com\n- Is customer c_1", "model", 1),
        outside=Outside(profile={"email": "ana@example.com", "name": "Ana"}),
    )


def test_a_forgotten_value_leaves_every_block():
    context = built(corrected(Correction("forget", "fact", "email", "ana@example.com")))

    assert "ana@example.com" not in context.text.lower()
    assert context.snapshot.outside.profile == {"name": "Ana"}


def test_forgetting_an_id_spares_a_longer_one():
    text = built(corrected(Correction("forget", "fact", "customerId", "c_1"))).text

    assert '"c_10"' in text and '"c_1"' not in text


def test_a_corrected_value_is_replaced_in_the_facts_the_profile_and_the_summary():
    sent = blocks(corrected(Correction("correct", "fact", "email", "ana@example.com", "ana@example.org")))

    assert sent["profileFacts"]["email"] == "ana@example.org"
    assert sent["activeSummary"][0] == "Wrote from ana@example.org"
    assert "example.org" in compact(sent["canonicalFacts"]) and "example.com" not in compact(sent["canonicalFacts"])
    assert sent["decisionState"]["conflicts"] == [
        {"key": "email", "use": "ana@example.org", "not": old, "from": "operator"}
        for old in ("ana@example.com", "ANA@example.com")
    ]


def test_a_value_corrected_twice_ends_at_the_last_word_even_in_a_pin():
    snapshot = corrected(
        Correction("pin", "fact", "customerId", "c_1"),
        Correction("correct", "fact", "customerId", "c_1", "c_2"),
        Correction("correct", "fact", "customerId", "c_2", "c_3"),
    )

    assert blocks(snapshot)["recentHighlights"] == [{"pinned": True, "key": "customerId", "text": "c_3"}]
    assert "c_2" not in built(snapshot).text


def test_a_value_corrected_and_corrected_back_stands():
    sent = blocks(
        corrected(
            Correction("correct", "fact", "customerId", "c_1", "c_2"),
            Correction("correct", "fact", "customerId", "c_2", "c_1"),
        )
    )

    assert '"c_1"' in compact(sent["canonicalFacts"]) and "c_2" not in compact(sent)


def test_a_forgotten_message_takes_its_summary_line_and_its_profile_fact_along():
    sent = blocks(corrected(Correction("forget", "message", value=TURN[0], turn=1, role="user")))

    assert sent["conversationFrame"] == [{"at": "today 12:00", "turn": 1, "assistant": TURN[1]}]
    assert sent["activeSummary"] == ["Is customer c_1"]
    assert sent["profileFacts"] == {"name": "Ana"}


def test_a_pin_is_sent_at_the_smallest_budget():
    pin = Correction("pin", "message", value="Allergic to latex", turn=1, role="user")

    assert "Allergic to latex" in built(corrected(pin), maxChars=500).text
