"""Timings over real HTTP. Whatever is compared takes turns within one run, so both sides meet the same machine."""

import statistics
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

from tests.benchmarks.report import Figure, ratio
from tests.benchmarks.stores import play_thread
from tests.benchmarks.workload import Client, make_turn

THREAD_TURNS = 50
BLOCK = 10
CLIENTS = 8


class Target:
    """A served store, and the threads of 50 turns that each round uses up."""

    def __init__(self, store, key, **variables):
        self.store, self.key = store, key
        self.server = store.serve(**variables)
        self.client = Client(self.server.port, key)

    def fresh_threads(self, name, count, *, paced=False):
        """`paced` lets each turn get its own summary, as when people talk. Turns in a burst share one."""
        threads = [f"{name}-{number}" for number in range(count)]
        for number in range(THREAD_TURNS):
            for thread in threads:
                self.client.play(thread, number)
            if paced:
                self.store.wait_for_jobs()
        self.store.settle()
        return threads

    def play_block(self, thread, first, samples, label=""):
        for number in range(first, first + BLOCK):
            load, save = self.client.play(thread, number)
            samples[f"load{label}"].append(load)
            samples[f"save{label}"].append(save)

    def load_after_a_late_save(self, thread, number):
        """Its milliseconds. It has no use for the window that the process kept."""
        late = make_turn(thread, number)
        _, loaded = self.client.post("load", {name: late[name] for name in ("threadId", "runId", "input")})
        self.client.play(thread, number + 1)
        self.client.post("save", late | {"id": loaded["id"]})
        return self.client.play(thread, number + 2)[0]


def against_baseline(target, *, rounds, long_turns, paced=True):
    before = target.store.bytes_used()
    threads = target.fresh_threads("short", rounds, paced=paced)
    disk = (target.store.bytes_used() - before) / (rounds * THREAD_TURNS) / 1000
    play_thread(target.client, "long", long_turns)
    target.store.settle()

    samples = defaultdict(list)
    for index, thread in enumerate(threads):
        samples["baseline"] += [target.client.post("baseline", make_turn(thread, n))[0] for n in range(BLOCK)]
        target.play_block(thread, THREAD_TURNS, samples)
        samples["load afresh"] += [
            target.load_after_a_late_save(thread, THREAD_TURNS + BLOCK + 3 * n) for n in range(3)
        ]
        target.play_block("long", long_turns + index * BLOCK, samples, " long")
    p50 = {name: statistics.median(values) for name, values in samples.items()}
    for route in ("load", "save"):
        yield ratio(f"{route} over the baseline, 50 turns", p50[route], p50["baseline"], 2.5)
    yield ratio("load after a late save over the baseline", p50["load afresh"], p50["baseline"], None)
    for route in ("load", "save"):
        yield ratio(f"{route} at {long_turns:,} turns over 50", p50[f"{route} long"], p50[route], 1.2)
    yield Figure("disk per turn, turns 1 to 50", disk, 16, "KB")


def after_a_restart(target, *, rounds):
    """The threads that `against_baseline` left, on a server that has yet to see them."""
    baselines, loads = [], []
    for thread in (f"short-{number}" for number in range(rounds)):
        baselines += [target.client.post("baseline", make_turn(thread, n))[0] for n in range(BLOCK)]
        loads.append(target.client.play(thread, 2 * THREAD_TURNS)[0])
    name = "a thread's first load after a restart over the baseline"
    return ratio(name, statistics.median(loads), statistics.median(baselines), None)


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
