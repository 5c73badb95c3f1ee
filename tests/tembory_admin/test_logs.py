import json
import logging
import sys

import pytest

from tembory_admin.logs import JsonFormatter

WORDS = "meu CPF é 123"


@pytest.mark.parametrize(
    ("logger", "message", "arguments"),
    [
        ("tembory.jobs", "A %s job failed.", ("summary",)),
        ("django.request", "%s: %s", ("Internal Server Error", f"/{WORDS}")),
        ("waitress", "Exception while serving %s", (f"/?q={WORDS}",)),
        ("waitress", f"Exception while serving /{WORDS}", ()),
        ("celery.app.trace", "Task %(name)s raised: %(exc)s", ({"name": "memory.run_job", "exc": WORDS},)),
        ("celery.worker", "Failed after %d tries: %r", (3, ValueError(WORDS))),
    ],
)
def test_a_failure_is_logged_by_its_type_and_place_alone(logger, message, arguments):
    try:
        raise ValueError(WORDS)
    except ValueError:
        record = logging.LogRecord(logger, logging.ERROR, __file__, 1, message, arguments, sys.exc_info())
    line = JsonFormatter().format(record)
    assert "CPF" not in line
    entry = json.loads(line)
    assert entry["message"] and entry["exception"] == "ValueError" and __file__ in entry["stack"][0]
