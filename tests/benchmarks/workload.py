"""Made-up turns of two messages and two tool calls, about 3 KB each, and a client that plays them."""

import http.client
import json
import random
import time
from datetime import UTC, datetime, timedelta

WORDS = """
a about after afternoon again also and appointment are around at available before beard blond booking braid brush busy
can card cash change colour could curly cut daughter day discount dry early evening extra for free friday fringe from
gift hair half have highlights hour how if in is it keratin late later like long lunch manicure massage maybe me
monday month morning my nails near need next not of offer on one open or our package parking pay please prefer price
quick room salon same saturday shampoo short should sister slot so some soon straight studio stylist sure team thanks
that the then there this thursday time tint to today tomorrow treatment trim tuesday usual visit wash wax we wedding
wednesday week when which will with work would you your
""".split()  # noqa: SIM905
NAMES = ["Ana Lima", "Bruno Reis", "Carla Dias", "Davi Rocha", "Elisa Prado", "Fabio Melo"]


def make_turn(thread, number):
    """The same thread and number always give the same turn. Every id in it is new, and 1 booking in 25 fails."""
    chance = random.Random(f"{thread}/{number}")

    def words(count):
        return " ".join(chance.choices(WORDS, k=count)).capitalize() + "."

    def new_id(prefix):
        return f"{prefix}_{chance.getrandbits(32):08x}"

    day = datetime(2026, 3, 2, 9, tzinfo=UTC) + timedelta(days=number % 300)
    slots = [
        {
            "slotId": new_id("slt"),
            "startsAt": (day + timedelta(hours=hour)).isoformat(),
            "minutes": chance.choice([30, 45, 60]),
            "stylist": chance.choice(NAMES),
            "price": chance.randrange(40, 300),
            "note": words(24),
        }
        for hour in range(5)
    ]
    chosen = chance.choice(slots)
    booked = {"bookingId": new_id("bk"), "status": "confirmed", "startsAt": chosen["startsAt"], "policy": words(40)}
    failed = chance.random() < 0.04
    return {
        "threadId": thread,
        "runId": str(chance.getrandbits(40)),
        "input": f"{words(12)} {words(14)}",
        "output": f"{'That time has gone.' if failed else 'You are booked.'} {words(30)} {words(30)} {words(20)}",
        "toolCalls": [
            {
                "name": "check_availability",
                "input": {"date": day.date().isoformat(), "service": words(3)},
                "output": {"slots": slots},
            },
            {
                "name": "create_booking",
                "input": {"slotId": chosen["slotId"], "remarks": words(15)},
                "output": {"error": "The slot is taken."} if failed else booked,
            },
        ],
    }


class Client:
    """One kept-alive connection. Every call returns its milliseconds and its reply, and anything but a 200 raises."""

    def __init__(self, port, key):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=300)
        self.headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}

    def timed(self, method, path, body=None, headers=None):
        if self.connection.sock and time.monotonic() - self.last_used > 30:
            self.connection.close()
        started = time.perf_counter()
        self.connection.request(method, path, body, headers or self.headers)
        response = self.connection.getresponse()
        data = response.read()
        elapsed, self.last_used = (time.perf_counter() - started) * 1000, time.monotonic()
        if response.status != 200:
            raise RuntimeError(f"{method} {path} answered {response.status}: {data[:300]}")
        return elapsed, data

    def post(self, route, body):
        elapsed, data = self.timed("POST", f"/api/v1/{route}", json.dumps(body).encode())
        return elapsed, json.loads(data)

    def play(self, thread, number, **more):
        """A load and its save, with no pause between them. Returns the milliseconds of each."""
        turn = make_turn(thread, number) | more
        named = {name: turn[name] for name in ("threadId", "runId", "input", "contactId") if name in turn}
        load_ms, loaded = self.post("load", named)
        return load_ms, self.post("save", turn | {"id": loaded["id"]})[0]
