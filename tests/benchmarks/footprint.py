"""Time to start, and memory: at rest, and at the peak of an export or an import. Memory is read from /proc."""

import os
import re
import statistics
import time
from contextlib import suppress
from pathlib import Path

from tests.benchmarks.report import Figure, ratio

_IDLE_SECONDS = 12


def megabytes(pid, measure):
    return int(re.search(rf"{measure}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024 / 1e6


def processor_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def start_and_rest(store, key, *, repeats=5):
    times = []
    for attempt in range(repeats):
        started = time.perf_counter()
        server = store.serve()
        assert server.post("/api/v1/load", {"threadId": "woken"}, key=key)[0] == 200
        times.append(time.perf_counter() - started)
        if attempt == repeats - 1:
            time.sleep(_IDLE_SECONDS)
            resting = megabytes(server.pid, "VmRSS")
        server.stop()
    yield Figure("start to the first answered load", statistics.median(times), 3, "s")
    yield Figure("idle memory, resident, with the worker and beat", resting, 150, "MB")


def export_and_import(store, empty_store):
    """The peak megabytes and the seconds of exporting a store, and of importing that file into an empty one."""
    file = store.folder / "export.jsonl"
    exported = _watch(store, "export", "--project", "salon", "--output", file)
    imported = _watch(empty_store, "import", file, "--project", "salon")
    file.unlink()
    count = "SELECT count(*) FROM memory_execution"
    assert empty_store.rows(count) == store.rows(count)
    return exported, imported


def compare_peaks(small, large, *, executions, label):
    for name, (small_peak, _), (large_peak, seconds) in zip(("export", "import"), small, large, strict=True):
        yield ratio(f"peak memory of {name}, {label}", large_peak, small_peak, 1.2, "MB")
        yield Figure(f"speed of {name}", executions / seconds, None, "executions a second")


def _watch(store, *arguments):
    # The peak that wait4 reports would include this process's own size, inherited at the fork.
    started, process, peak = time.perf_counter(), store.start(*arguments), 0
    while process.popen.poll() is None:
        with suppress(OSError, TypeError):
            peak = megabytes(process.pid, "VmHWM")
        time.sleep(0.02)
    assert process.popen.returncode == 0, process.log
    return peak, time.perf_counter() - started
