"""Results with nested lists, maps keyed by id, and records that come back whole from an action."""

from itertools import product
from unittest import mock

from memory.engine.context import encoding
from memory.engine.context.encoding import tidy
from memory.engine.context.shortening import shorten
from tests.support.snapshots import blocks, built, snapshot_of

ORDER = {
    "order_id": "#W100200",
    "user_id": "mara_3201",
    "address": {"city": "Austin", "zip": "37519"},
    "items": [{"name": "Kettle", "product_id": "2609337231", "item_id": "3183675157"}],
}


def test_the_ledger_names_what_an_action_made_and_not_what_its_record_already_held():
    read = ("Hi", "Found it", ("get_order", {"order_id": "#W100200"}, ORDER))
    refund = ("Refund it", "Done", ("refund_order", {"order_id": "#W100200"}, ORDER | {"refund_id": "rf_771"}))

    assert blocks(snapshot_of(read, refund))["actionLedger"][0]["ids"] == {
        "order_id": "#W100200",
        "refund_id": "rf_771",
    }


def test_a_line_s_own_id_has_its_name():
    sent = built(snapshot_of(("Hi", "Found it", ("get_order", {}, ORDER))), lastTools=0).text

    assert '{"3183675157":"Kettle"}' in sent


def test_a_variant_is_found_by_its_options_when_the_result_does_not_fit():
    looks = product(("black", "silver", "red", "teal"), ("glass", "steel", "bamboo"), ("500ml", "750ml", "1000ml"))
    variants = {
        str(7_000_000_000 + at): {"options": {"colour": colour, "material": material, "size": size}, "price": at + 0.5}
        for at, (colour, material, size) in enumerate(looks)
    }
    turn = ("Which bottles are there?", "Many", ("get_product", {"name": "bottle"}, {"variants": variants}))

    sent = built(snapshot_of(turn, input="The red bamboo one, 750ml"), maxChars=600).text

    assert '{"7000000025":"red, bamboo, 750ml, 25.5"}' in sent


def days(*counts):
    return [
        {"day": f"day {day}", "slots": [{"id": f"s_{day}{at}", "hour": 9 + at, "room": "A"} for at in range(count)]}
        for day, count in enumerate(counts)
    ]


def test_the_keys_of_nested_lists_are_said_once():
    assert tidy(days(2, 1, 0)) == {
        "everyRow": {"slots[].room": "A"},
        "columns": ["day", "slots[id,hour]"],
        "rows": [["day 0", [["s_00", 9], ["s_01", 10]]], ["day 1", [["s_10", 9]]], ["day 2", []]],
    }


def test_a_shortened_row_keeps_its_values_in_their_places():
    rows = [[f"item {at}", "long words " * 30, 100 + at, "red"] for at in range(3)]

    for limit in range(100, 700, 20):
        for row in shorten(rows, limit, {"red": 1.0}):
            if isinstance(row, list):
                assert row[0].startswith("item") and ("red" not in row or row.index("red") == 3)


def test_small_old_results_do_not_starve_the_newest():
    lines = [("get_line", {"id": f"L{at}00"}, {"plan": "basic", "used": at, "note": "x" * 90}) for at in range(8)]
    bills = [{"month": at, "due": 70.25 + at, "tax": 3 + at, "paid": 60 + at} for at in range(80)]
    turns = [("No signal", "Checking", *lines), ("Still none", "A bill is due", ("get_bills", {}, bills))]

    assert "70.25" in built(snapshot_of(*turns, input="How much is due?"), maxChars=1_500).text


def test_maps_within_maps_are_each_encoded_once():
    def tree(depth, key=100):
        return {str(key * 2 + at): tree(depth - 1, key * 2 + at) for at in (0, 1)} if depth else {"stock": key}

    with mock.patch.object(encoding, "_table", wraps=encoding._table) as tabulating:
        tidy(tree(8))

    assert tabulating.call_count <= 2**9


def test_of_two_answers_to_one_question_only_the_newer_is_sent():
    answers = ({"price": 10, "status": "in_stock"}, {"price": 12, "status": "out"})
    turns = [("How much?", "Let me see", ("get_price", {"sku": "A-100"}, answer)) for answer in answers]

    rows = blocks(snapshot_of(*turns))["toolEvidence"]["rows"]

    assert rows == [[2, "12:00", "get_price", {"sku": "A-100"}, "success", answers[1]]]
