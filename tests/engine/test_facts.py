import pytest

from memory.engine.facts import call_facts, text_facts


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ({"serviceId": "haircut"}, [("serviceId", "haircut", "serviceId")]),
        ({"codigo_pedido": 4821, "total": 9900}, [("codigo_pedido", "4821", "codigo_pedido")]),
        ({"booking": {"id": 7}}, [("booking.id", "7", "booking.id")]),
        ({"days": [{"slots": [{"vaga": "v123"}]}]}, [("vaga", "v123", "days[0].slots[0].vaga")]),
        ({"orders": ["#W2378156"]}, [("orders", "#W2378156", "orders[0]")]),
        ({"cards": {"card_4196": {"brand": "visa"}}}, [("cards", "card_4196", "cards[card_4196]")]),
        ("Seu pedido PD-7731 saiu.", [("pedido", "PD-7731", "")]),
        ({"date": "2026-05-01", "size": "500ml", "status_code": 200, "number_of_guests": 4, "late": "6+-days"}, []),
    ],
)
def test_ids_are_found_by_the_shape_of_their_key_or_value(output, expected):
    assert [(fact.key, fact.value, fact.path) for fact in call_facts("tool", None, output)] == expected


def test_an_id_keeps_the_name_beside_it():
    (in_record,) = call_facts("tool", None, {"id": "m_1", "nome": "Helena"})
    (in_list,) = call_facts("tool", None, "Open tickets:\n- OPS-12: printer jam. Since Monday.")

    assert (in_record.label, in_list.label) == ("Helena", "printer jam")


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("my order number is 42, thanks", ["42"]),
        ("o pedido 4821 e o AB-991", ["4821", "AB-991"]),
        ("at 14h30 on 01/05/2026, 2 people, in 2024", []),
    ],
)
def test_typed_ids_are_told_from_times_and_counts(text, values):
    assert [fact.value for fact in text_facts(text, "user")] == values


def test_the_mark_of_a_cut_is_no_id():
    assert text_facts("lorem ipsum…[+16056 chars] dolor [binary audio/mp3, 12 kB]", "user") == ()
