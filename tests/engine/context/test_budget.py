import json

import pytest

from memory.engine.context.encoding import tidy
from memory.engine.context.shortening import shorten
from memory.engine.snapshot import ActiveSummary, Highlight, KnowledgeNote, Outside
from memory.engine.values import compact
from tests.benchmarks import invented, score
from tests.support.snapshots import blocks, built, snapshot_of


def catalogue(count):
    return [
        {"sku": f"SKU-{n:04}", "name": f"Lamp {n}", "price": 100 + n, "about": "A fine lamp for any room. " * 8}
        for n in range(count)
    ]


def test_a_uniform_list_becomes_columns_and_rows_without_repeats_or_blanks():
    rooms = [{"room": n, "hotel": "Mirador", "note": None, "rate": {"amount": 80 + n}} for n in (1, 2, 3)]

    assert tidy(rooms) == {
        "everyRow": {"hotel": "Mirador"},
        "columns": ["room", "rate.amount"],
        "rows": [[1, 81], [2, 82], [3, 83]],
    }


def test_an_empty_list_stays_when_it_is_the_answer():
    assert tidy({"slots": [], "note": ""}) == {"slots": []}


def test_a_table_loses_its_descriptions_before_its_rows():
    products = [product | {"about": product["about"] + product["sku"]} for product in catalogue(8)]

    short = shorten(tidy(products), 700)

    assert [row[:3] for row in short["rows"]] == [[p["sku"], p["name"], p["price"]] for p in products]
    assert "…[+" in compact(short) and products[0]["about"] not in compact(short)


def test_the_row_that_the_user_asks_about_is_kept():
    products = catalogue(200)
    products[110]["name"] = "Lantern"
    turn = ("Show me lights", "Here they are.", ("search_products", {"q": "lights"}, products))

    asked = blocks(snapshot_of(turn, input="How much is the lantern?"), maxChars=2500)

    assert '{"SKU-0110":"Lantern, 210"}' in compact(asked["canonicalFacts"])
    assert "Lantern" not in built(snapshot_of(turn), maxChars=2500).text


def test_long_text_keeps_the_passage_that_bears_on_the_input():
    policy = "We value every guest. " * 100 + "Pets cost extra per night. " + "Enjoy the garden. " * 100

    short = shorten(policy, 300, {"pet": 1.0})

    assert "Pets cost extra per night." in short and short.startswith("We value")


@pytest.mark.parametrize("budget", [500, 1000, 2000])
def test_a_small_budget_holds_the_latest_exchange_and_the_ledger_among_many_ids(budget):
    snapshot = snapshot_of(
        ("Book it", "Booked.", ("create_booking", {"slotId": "s_1"}, {"bookingId": "bk_9001"})),
        ("Any lamps?", "Many. Which room is it for?", ("search_products", {}, catalogue(100))),
    )

    sent = blocks(snapshot, maxChars=budget)

    latest = sent["conversationFrame"][-1]
    assert (latest["turn"], latest["user"], latest["assistant"]) == (2, "Any lamps?", "Many. Which room is it for?")
    assert sent["actionLedger"] == [
        {"turn": 1, "tool": "create_booking", "status": "success", "ids": {"slotId": "s_1", "bookingId": "bk_9001"}}
    ]


def test_a_result_that_did_not_fit_leaves_its_key_values_beside_its_id():
    orders = [
        ("get_order", {"n": n}, {"orderId": f"ord_{n}", "total": 700 + n, "log": f"step {n} " * 900}) for n in range(20)
    ]

    facts = compact(blocks(snapshot_of(("Orders?", "Twenty.", *orders)))["canonicalFacts"])

    assert '{"orderId":"ord_0","total":700}' in facts


def test_what_comes_from_outside_the_thread_is_sent_in_its_own_block():
    outside = Outside(
        profile={"name": "Ana"},
        previous_conversations=2,
        highlights=(Highlight(1, "user", "hello 0"), Highlight(12, "user", "hello 11")),
        knowledge=(KnowledgeNote("faq", "Hours", "Open until six."),),
    )
    turns = [(f"hello {n}", "hi") for n in range(12)]

    sent = blocks(snapshot_of(*turns, outside=outside, summary=ActiveSummary("- One\n- Two", "model", 2)))

    assert sent["profileFacts"] == {"name": "Ana"}
    assert sent["previousConversations"] == 2
    assert sent["knowledge"] == [{"collection": "faq", "title": "Hours", "text": "Open until six."}]
    assert sent["activeSummary"] == ["One", "Two"]
    assert sent["recentHighlights"] == [{"turn": 1, "role": "user", "text": "hello 0"}]
    assert sent["memoryCompression"][0] == {"at": "today 12:00", "turn": 1, "assistant": "hi"}


@pytest.mark.parametrize("trade", invented.TRADES)
@pytest.mark.parametrize(("needs", "budget"), [(score.needed_ids, 2000), (score.needed_details, 4000)])
def test_what_the_agent_goes_on_to_need_is_held_in_other_trades(trade, needs, budget):
    turns, needed = trade(seed=100), 0
    plain = [(t["input"], t["output"], *[tuple(call.values()) for call in t["toolCalls"]]) for t in turns]
    for at, turn in enumerate(turns):
        if values := needs(turns[:at], turn):
            needed += len(values)
            text = built(snapshot_of(*plain[:at], input=turn["input"]), maxChars=budget).text
            assert values <= score.tokens(text), json.loads(text)
    assert needed


def test_an_extractive_summary_of_turns_that_are_sent_in_full_is_passed_over():
    said = "I would like to hear about every treatment. " * 80
    snapshot = snapshot_of((said, "Gladly."), summary=ActiveSummary(f"- {said[:100]}", "extractive", 1))

    assert [(cut["what"], cut["reason"]) for cut in built(snapshot).manifest["leftOut"]] == [("summary", "superseded")]
    assert "activeSummary" in blocks(snapshot, lastTurns=0)


def test_of_many_ids_the_one_that_the_user_names_is_sent_with_its_name():
    products = catalogue(120)
    products[110]["name"] = "Lantern"
    snapshot = snapshot_of(("Lights?", "Many.", ("search_products", {}, products)), input="I'll take the lantern")

    first = blocks(snapshot, maxChars=600)["canonicalFacts"]["rows"][0][2]["sku"]

    assert {"SKU-0110": "Lantern, 210"} in first and len(first) < 10
