"""How long another thread's turn waits beside the heaviest things that the server accepts."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.benchmarks.report import Figure
from tests.benchmarks.workload import Client, make_turn
from tests.support.server import wait_until

_CLEARING = "SELECT 1 FROM memory_job WHERE kind IN ('erase', 'compact') AND status IN ('pending', 'running')"


def beside_heavy_saves(target):
    for saves, calls in ((1, 1000), (15, 100), (5, 1000)):
        bodies = [_heavy_save(f"heavy-{saves}-{number}", calls) for number in range(saves)]
        works = [partial(_post, target, "save", body) for body in bodies]
        yield _longest_wait(target, f"{saves} × a save of {calls:,} calls", *works)


def beside_bulk_jobs(target):
    store, file = target.store, target.store.folder / "export.jsonl"
    store.key("copy")
    commands = {
        "an export": ("export", "--project", "salon", "--output", file),
        "an import": ("import", file, "--project", "copy"),
    }
    for what, arguments in commands.items():
        yield _longest_wait(target, what, partial(store.run, *arguments))


def beside_an_erasure(target, thread):
    def erase():
        _post(target, "erase", json.dumps({"threadId": thread}))
        wait_until(lambda: not target.store.rows(_CLEARING), "the files to be cleared", seconds=900)

    yield _longest_wait(target, "an erasure and the clearing of the files", erase)


def _heavy_save(thread, calls):
    made = [call for number in range(calls // 2) for call in make_turn(thread, number)["toolCalls"]]
    return json.dumps(
        make_turn(thread, 0)
        | {"toolCalls": [call | {"output": call["output"] | {"note": "texto " * 950}} for call in made]}
    ).encode()


def _post(target, route, body):
    Client(target.server.port, target.key).timed("POST", f"/api/v1/{route}", body)


def _longest_wait(target, what, *works):
    with ThreadPoolExecutor(len(works)) as pool:
        running, waits = [pool.submit(work) for work in works], [0]
        for number in itertools.takewhile(lambda _: not all(one.done() for one in running), itertools.count()):
            waits += target.client.play(f"beside {what} {number // 20}", number % 20)
        for one in running:
            one.result()
    return Figure(f"the slowest load or save beside {what}", max(waits), 1000, "ms")
