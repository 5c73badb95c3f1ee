"""`make bench`: prints every figure of docs/performance.md as Markdown."""

import argparse
import os
import platform
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace

import django

from tests.benchmarks import contention, footprint, growth, latency, pages
from tests.benchmarks.report import HEADER
from tests.benchmarks.stores import SEED_EXECUTIONS, Store, multiply, play_seed, program_at, scatter

SMALL = 10_000


def speed(options, postgres, _seed):
    with program_at(options.against) as program, Store(postgres) as store, Store(postgres, program=program) as old:
        target, release = (latency.Target(side, side.key()) for side in (store, old))
        yield from latency.against_release(target, release, threads=options.threads, rounds=3, label=options.against)


def steadiness(options, postgres, _seed):
    with Store(postgres) as store:
        key = store.key()
        target = latency.Target(store, key)
        yield latency.disk_per_turn(target)
        yield from latency.against_short_threads(target, rounds=options.rounds, long_turns=options.turns)
        yield from latency.concurrent(target, turns=10 * options.rounds)
        yield from pages.script_size(target)
        target.server.stop()
        yield from footprint.start_and_rest(store, key)


def size(options, postgres, seed):
    source, key = seed()
    with Store(postgres) as small_store, Store(postgres) as large_store:
        multiply(small_store.copy_of(source), SMALL)
        multiply(large_store.copy_of(source), options.executions)
        small, large = latency.Target(small_store, key), latency.Target(large_store, key)
        label = f"{options.executions:,} over {SMALL:,}"
        yield from latency.against_small_store(small, large, rounds=options.rounds, label=label)
        yield from pages.pages_against_small_store(small, large, repeats=options.rounds, label=label)
        yield from contention.beside_an_erasure(large, "sized-0")


def totals(options, postgres, seed):
    """The pages that read the running totals, once the worker has counted every turn itself."""
    source, key = seed()
    with Store(postgres) as small_store, Store(postgres) as large_store:
        targets = []
        for store, executions in ((small_store, SMALL), (large_store, options.executions)):
            targets.append(latency.Target(scatter(multiply(store.copy_of(source), executions)), key))
            store.settle()
        chosen = {name: pages.PAGES[name] for name in ("report", "projects", "overview", "overview, 30 days")}
        label = f"{options.executions:,} over {SMALL:,}"
        yield from pages.pages_against_small_store(*targets, repeats=3 * options.rounds, label=label, pages=chosen)


def memory(options, postgres, seed):
    peaks = []
    for executions in (SEED_EXECUTIONS, options.exported):
        with Store(postgres) as store, Store(postgres) as empty:
            peaks.append(footprint.export_and_import(multiply(store.copy_of(seed()[0]), executions), empty))
    label = f"{options.exported:,} over {SEED_EXECUTIONS:,}"
    yield from footprint.compare_peaks(*peaks, executions=options.exported, label=label)


def bodies(_options, postgres, _seed):
    with Store(postgres) as store:
        yield from growth.long_bodies(latency.Target(store, store.key()))


def waits(_options, postgres, _seed):
    with Store(postgres) as store:
        target = latency.Target(store, store.key("salon"))
        yield from contention.beside_heavy_saves(target)
        yield from contention.beside_bulk_jobs(target)


def extras(options, postgres, _seed):
    """What encryption and the gate add to a turn, and on PostgreSQL what a second process does."""
    with Store(postgres) as store, Store(postgres) as other:
        target = latency.Target(store, store.key())
        yield from latency.gate_and_receive(target, rounds=options.rounds)
        if postgres:
            for processes, served in ((1, target), (2, latency.Target(other, other.key(), WEB_PROCESSES=2))):
                *_, rate = latency.concurrent(served, turns=5 * options.rounds)
                yield replace(rate, name=f"{rate.name} with {processes} server processes")
        else:
            key = other.key()
            other.variables["STORE_KEY"] = "ab" * 32
            other.run("encrypt")
            yield next(
                latency.against_release(
                    latency.Target(other, key), target, threads=20, rounds=10, label="a plain store", most=1.25
                )
            )


PARTS = {part.__name__: part for part in (speed, steadiness, waits, extras, size, totals, memory, bodies)}


def read_options():
    def whole_copies(text):
        return max(int(text) // SEED_EXECUTIONS, 1) * SEED_EXECUTIONS

    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=["speed", "steadiness", "waits", "extras", "size"])
    parser.add_argument("--databases", nargs="+", choices=["sqlite", "postgresql"], default=["sqlite", "postgresql"])
    parser.add_argument("--postgres", default=os.environ.get("TEMBORY_TEST_DATABASE_URL", ""), help="a superuser's URL")
    parser.add_argument("--rounds", type=int, default=10, help="each is 10 samples of load and of save")
    parser.add_argument("--against", default="f685268", help="the commit that a turn is compared with")
    parser.add_argument("--threads", type=int, default=200, help="visited in rotation")
    parser.add_argument("--turns", type=int, default=3_000, help="in the long thread")
    parser.add_argument("--executions", type=whole_copies, default=100_000, help="in the large store, at 12 KB each")
    parser.add_argument("--exported", type=whole_copies, default=10_000, help="executions to export and import")
    return parser.parse_args()


def main():
    options = read_options()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    print(
        f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores, in {tempfile.gettempdir()}"
    )
    with ExitStack() as stack:
        played = []

        def seed():
            if not played:
                store = stack.enter_context(Store())
                played.extend([store, play_seed(store)])
            return played

        for database in options.databases:
            if database == "postgresql" and not options.postgres:
                print("\nPostgreSQL was not measured. Give --postgres URL.", file=sys.stderr)
                continue
            for name in options.parts:
                print(f"\n## {database}: {name}\n\n{HEADER}", flush=True)
                for figure in PARTS[name](options, options.postgres if database == "postgresql" else "", seed):
                    print(figure.row, flush=True)


if __name__ == "__main__":
    main()
