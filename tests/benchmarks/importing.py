"""Peak memory and processor time of `tembory import` on a file of n8n executions.

python -m tests.benchmarks.importing 1000 100000
"""

import json
import os
import sys

from tests.formats.imports.files import capture
from tests.support.server import Deployment

TURNS_A_THREAD = 10


def write_executions(path, count):
    """One JSON list, newest first, as n8n's API gives them."""
    template = json.dumps(capture("execution-api-v3-failing-http-tool.json") | {"id": "RUN"}, separators=(",", ":"))
    with path.open("w") as file:
        for number in range(count, 0, -1):
            execution = template.replace('"RUN"', f'"{number}"').replace("v3-failhttp", f"s{number // TURNS_A_THREAD}")
            file.write(('{"data":[' if number == count else ",") + execution)
        file.write("]}")


def measure(count):
    with Deployment(embedded=True) as deployment:
        deployment.key()
        path = deployment.folder / "executions.json"
        write_executions(path, count)
        process = deployment.start("import", path, "--project", "salon")
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0 and deployment.rows("SELECT count(*) FROM memory_execution") == [(count,)], process.log
        megabytes, seconds = path.stat().st_size / 1e6, usage.ru_utime + usage.ru_stime
        print(
            f"{count:,} executions, {megabytes:,.0f} MB: peak {usage.ru_maxrss / 1024:.0f} MB, {seconds:.0f} s of CPU"
        )


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        measure(int(argument))
