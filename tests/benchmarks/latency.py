"""Timings over real HTTP. Whatever is compared takes turns within one run, so both sides meet the same machine."""

import statistics
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from operator import add, itemgetter

from tests.benchmarks.footprint import processor_seconds
from tests.benchmarks.report import Figure, ratio
from tests.benchmarks.stores import play_thread
from tests.benchmarks.workload import Client

THREAD_TURNS = 50
BLOCK = 10
ROTATION_BLOCK = 100
CLIENTS = 8


class Target:
    """A served store, and the threads of 50 turns that each round uses up."""

    def __init__(self, store, key, **variables):
        self.store, self.key = store, key
        self.server = store.serve(**variables)
        self.client = Client(self.server.port, key)

    def fresh_threads(self, name, count):
        threads = [f"{name}-{number}" for number in range(count)]
        for thread in threads:
            play_thread(self.client, thread, THREAD_TURNS - 1)
            self.client.play(thread, THREAD_TURNS - 1)
        self.store.settle()
        return threads

    def play_block(self, thread, first, samples, label=""):
        for number in range(first, first + BLOCK):
            load, save = self.client.play(thread, number)
            samples[f"load{label}"].append(load)
            samples[f"save{label}"].append(save)


def against_release(target, release, *, threads, rounds, label, most=1):
    """A turn is a load and its save. Threads are visited in rotation, as real traffic visits them."""
    sides = {"now": target, "then": release}
    with ThreadPoolExecutor() as pool:
        names, _ = pool.map(lambda side: side.fresh_threads("rotated", threads), sides.values())
    turns, busy = defaultdict(list), {name: -processor_seconds(side.server.pid) for name, side in sides.items()}
    for number in range(THREAD_TURNS, THREAD_TURNS + rounds):
        for first in range(0, threads, ROTATION_BLOCK):
            for name, side in sides.items():
                turns[name] += [side.client.play(thread, number) for thread in names[first : first + ROTATION_BLOCK]]
                side.store.wait_for_jobs()
    for figure, time_of, limit in (
        ("a turn", sum, most),
        ("its load", itemgetter(0), None),
        ("its save", itemgetter(1), None),
    ):
        now, then = (statistics.median(map(time_of, turns[name])) for name in sides)
        yield ratio(f"{figure}, over {label}", now, then, limit)
    now, then = (
        (busy[name] + processor_seconds(side.server.pid)) * 1000 / len(turns[name]) for name, side in sides.items()
    )
    yield ratio(f"processor time for a turn and its background work, over {label}", now, then, None)


def against_short_threads(target, *, rounds, long_turns):
    threads = target.fresh_threads("short", rounds)
    play_thread(target.client, "long", long_turns)
    target.store.settle()
    samples = defaultdict(list)
    for index, thread in enumerate(threads):
        target.play_block(thread, THREAD_TURNS, samples)
        target.play_block("long", long_turns + index * BLOCK, samples, " long")
    long, short = (
        statistics.median(map(add, samples[f"load{label}"], samples[f"save{label}"])) for label in (" long", "")
    )
    yield ratio(f"a turn at {long_turns:,} turns over one at 50", long, short, 1.2)


def gate_and_receive(target, *, rounds):
    samples, client = defaultdict(list), target.client
    for thread in target.fresh_threads("gated", rounds):
        for number in range(THREAD_TURNS, THREAD_TURNS + 2 * BLOCK):
            samples[number % 2].append(client.play(thread, number, gate=number % 2 == 1)[1])
            samples["receive"].append(
                client.post("receive", {"threadId": f"{thread}-chat", "messageId": number, "text": "Oi"})[0]
            )
    plain, gated, receive = (statistics.median(samples[name]) for name in (0, 1, "receive"))
    yield from (
        ratio("a gated save over a plain one", gated, plain, 1.1),
        ratio("a receive over a save", receive, plain, 1),
    )


def disk_per_turn(target, *, threads=20):
    """Each turn gets its own summary, as when people talk. Turns in a burst would share one."""
    before = target.store.bytes_used()
    for number in range(THREAD_TURNS):
        for thread in range(threads):
            target.client.play(f"paced-{thread}", number)
        target.store.wait_for_jobs()
    target.store.settle()
    return Figure(
        "disk per turn, turns 1 to 50", (target.store.bytes_used() - before) / threads / THREAD_TURNS / 1000, 16, "KB"
    )


def against_small_store(small, large, *, rounds, label):
    sides = {" small": small, " large": large}
    threads = {side: target.fresh_threads("sized", rounds) for side, target in sides.items()}
    samples = defaultdict(list)
    for index in range(rounds):
        for side, target in sides.items():
            target.play_block(threads[side][index], THREAD_TURNS, samples, side)
    for route in ("load", "save"):
        large_ms, small_ms = (statistics.median(samples[f"{route} {side}"]) for side in ("large", "small"))
        yield ratio(f"{route}, {label}", large_ms, small_ms, 1.5)


def concurrent(target, *, turns):
    """Each client is a process, so that the clients do not queue behind one another's Python."""
    threads = target.fresh_threads("busy", CLIENTS)
    start_at = time.time() + 1
    with ProcessPoolExecutor(CLIENTS) as pool:
        futures = [pool.submit(_play, target.server.port, target.key, thread, turns, start_at) for thread in threads]
        results = [future.result() for future in futures]
    seconds = time.time() - start_at
    yield Figure(f"{CLIENTS} clients: errors", sum(errors for _, errors in results), 0)
    played = [pair for pairs, _ in results for pair in pairs]
    for route, values in zip(("load", "save"), zip(*played, strict=True), strict=True):
        p99 = statistics.quantiles(values, n=100)[98]
        yield ratio(f"{CLIENTS} clients: {route} p99 over p50", p99, statistics.median(values), 4)
    yield Figure(f"{CLIENTS} clients: throughput", len(played) / seconds, None, "turns a second")


def _play(port, key, thread, turns, start_at):
    client = Client(port, key)
    time.sleep(max(start_at - time.time(), 0))
    played, errors = [], 0
    for number in range(THREAD_TURNS, THREAD_TURNS + turns):
        try:
            played.append(client.play(thread, number))
        except (RuntimeError, OSError):
            errors += 1
    return played, errors
