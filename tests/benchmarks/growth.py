"""A body just under the limit should take time in proportion to its size."""

import json

from tests.benchmarks.footprint import megabytes
from tests.benchmarks.report import Figure
from tests.support.bodies import SHAPES, encoded

SMALL, LARGE = 1_000_000, 10_000_000


def long_bodies(target, shapes=SHAPES):
    """Each body is loaded with, saved, and followed by a load that has to read it."""
    for shape in shapes:
        small, large = (_turn_ms(target, shape, size) for size in (SMALL, LARGE))
        source = f"{large:,.0f} / {small:,.0f} ms"
        yield Figure(f"{shape}: time for each byte, 10 MB over 1 MB", large / small / (LARGE / SMALL), 2, source=source)
    yield Figure("the server's peak memory over all of these", megabytes(target.server.pid, "VmHWM"), None, "MB")


def _turn_ms(target, shape, size):
    thread = f"{shape} {size}"
    body = encoded(shape, size, thread)
    asked = json.dumps({"threadId": thread, "input": json.loads(body).get("input", "")}, ensure_ascii=False).encode()
    elapsed = (
        target.client.timed("POST", "/api/v1/load", asked)[0] + target.client.timed("POST", "/api/v1/save", body)[0]
    )
    elapsed += target.client.post("load", {"threadId": thread, "input": "E agora?"})[0]
    target.store.wait_for_jobs()
    return elapsed
