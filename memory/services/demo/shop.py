"""An online shop's web chat, in English."""

from collections.abc import Iterator

from memory.engine.values import JsonObject
from memory.services.demo.script import Story, Turn, call

_TAGS = ("shop", "web")


def _order(order_id: str, status: str = "shipped") -> JsonObject:
    items = [
        {"itemId": "it_5521", "name": "Trail backpack 28 L", "price": 89.0},
        {"itemId": "it_5548", "name": "Steel bottle", "price": 19.5},
    ]
    order = {"orderId": order_id, "status": status, "trackingCode": f"TRK{order_id[-5:]}X", "items": items}
    order["packedIn"] = "the Maia depot"
    return call("get_order", {"orderId": order_id}, {"data": order}, 150)


def stories() -> Iterator[Story]:
    for at, name in enumerate(("Noor", "Owen", "Priya", "Quinn", "Rosa", "Sam")):
        order_id = f"ord_{70110 + 13 * at}"
        turns = (
            Turn(f"Where is my order {order_id}?", "It is on its way, and due on Friday.", (_order(order_id),)),
            Turn("Great, thanks", "You're welcome!", rating=1 - at % 2),
        )
        yield Story(f"web-{4100 + at}", name, 9 + 26 * at, _TAGS, turns)

    wrong_item = call("create_return", {"orderId": "ord_70452", "itemId": "it_5512"}, {"error": "No such item."})
    made_up = (
        Turn("Hi, I'd like to return part of ord_70452", "Sure. The backpack or the bottle?", (_order("ord_70452"),)),
        Turn("The backpack", "Sorry, I couldn't start the return. A colleague will help you.", (wrong_item,)),
    )
    yield Story("web-4200", "Tessa", 5, (*_TAGS, "returns"), made_up)

    sent = call("send_invoice", {"orderId": "ord_70488", "to": "uma@example.com"}, {"ok": True})
    claimed = (
        Turn("Please send the invoice for ord_70488 to uma@example.com", "I've sent the invoice.", (sent,)),
        Turn("Send it to accounts@example.com too", "Done, I've sent it there as well.", rating=-1),
    )
    yield Story("web-4201", "Uma", 30, _TAGS, claimed)

    shipping = (call("get_shipping", {"city": "Porto"}, {"days": 3}), call("get_rates", {"zone": "EU"}, {"fee": 4.9}))
    forgetful = (
        Turn("What's in order ord_70511?", "A backpack and a bottle.", (_order("ord_70511", "packing"),)),
        Turn("Do you ship to Porto?", "Yes, in 3 days, for 4.90.", shipping),
        Turn("And how much was the bottle?", "It was 19.50.", (_order("ord_70511", "packing"),)),
    )
    yield Story("web-4202", "Victor", 75, _TAGS, forgetful, settings={"lastTools": 2})

    blind = (Turn("Is the rain jacket in stock?", "Yes, in sizes M and L.", calls=None),)
    yield Story("web-4203", "Wen", 100, _TAGS, blind)
