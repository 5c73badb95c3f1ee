"""Ids in the shapes that other trades give them."""

import pytest

from tests.engine.findings.threads import Thread


@pytest.mark.parametrize(
    ("offer", "key", "real", "invented"),
    [
        ({"lines": [{"line_id": "L1001"}, {"line_id": "L1002"}]}, "line_id", "L1002", "L8779"),
        ({"line_ids": ["L1001", "L1002"]}, "line_id", "L1001", "L1003"),
        ({"orders": ["#W2378156"]}, "order_id", "#W2378156", "#W2378165"),
        (
            {"payment_methods": {"paypal_5727330": {"id": "paypal_5727330"}}},
            "payment_method_id",
            "paypal_5727330",
            "paypal_1",
        ),
        ({"plans": [{"id": "pl_20", "name": "Gold"}]}, "new_plan_id", "pl_20", "pl_21"),
        ({"items": [{"id": "ab-100"}]}, "id", "ab-100", "ab-877"),
        ({"promotions": [{"promo_code": "SAVE10"}]}, "promo_code", "SAVE10", "SAVE87"),
        ({"request_id": "REQ-41", "state": "open"}, "request_id", "REQ-41", "REQ-18"),
        ({"profissionais": [{"id_profissional": 7}, {"id_profissional": 12}]}, "id_profissional", 12, 31),
        ({"codice_pratica": "PR2201"}, "codice_pratica", "PR2201", "PR9978"),
        ("Tu folio es F-2231, cliente_id: CL881", "cliente_id", "CL881", "CL558"),
    ],
)
def test_an_invented_id_is_flagged_and_an_offered_one_is_not(offer, key, real, invented):
    def codes(value):
        thread = Thread()
        thread.play("Hi", "Hello", ("lookup", {}, offer))
        return thread.codes("Go on", "One moment", ("submit", {key: value}, {"ok": True}))

    assert (codes(real), codes(invented)) == ([], ["unknown_id"])


def test_an_id_is_not_unknown_where_nothing_was_offered_or_the_caller_is_meant_to_make_it_up():
    thread = Thread()
    thread.play("Pay", "Sure", ("get_payment", {}, {"idempotencyKeyId": "k-100", "paymentId": "py_1"}))
    assert thread.codes("Go on", "Sure", ("pay", {"idempotencyKeyId": "k-200", "cartId": "ct_9"}, {"ok": True})) == []


@pytest.mark.parametrize(
    ("offered", "used", "codes"),
    [
        ({"items": [{"sku": "AB-1"}]}, {"lines": [{"sku": "ZZ-9"}]}, ["unknown_id"]),
        ({"camere": [{"id": "cam_12"}]}, {"camera_id": "cam_77"}, ["unknown_id"]),
        ({"medici": [{"id": 4811}]}, {"medico_id": 1233}, ["unknown_id"]),
        ([{"id": 1}, {"id": 2}], {"id": 999}, ["unknown_id"]),
        ([{"id": "recA1b2C3"}, {"id": "recD4e5F6"}], {"id": "recZZ9x8y"}, ["unknown_id"]),
        ({"rooms": [{"id": "rm_12"}]}, {"guest": {"id": "g-77"}}, []),
    ],
)
def test_one_key_is_known_under_two_spellings(offered, used, codes):
    thread = Thread()
    thread.play("hi", "Which one?", ("list_options", {}, offered))
    assert thread.codes("the first", "ok", ("create_order", used, {"ok": True})) == codes


def test_a_stale_id_points_at_the_calls_that_gave_both_values():
    thread, other = Thread(), ("get_weather", {}, {"sky": "clear"})
    thread.play("hi", "ok", other, ("get_quote", {"car": "x"}, {"quoteId": "Q-1"}))
    thread.play("again", "ok", ("get_quote", {"car": "x"}, {"quoteId": "Q-2"}), other)
    (fault,) = thread.play("yes", "ok", ("accept_quote", {"quoteId": "Q-1"}, {"ok": True}))
    places = [(item["role"], item["turn"], item["position"]) for item in fault.evidence]
    assert places == [("used", 3, 0), ("old", 1, 1), ("new", 2, 0)]
