"""The real settings on a scratch folder. TEMBORY_TEST_DATABASE_URL moves the suite to PostgreSQL."""

import atexit
import os
import runpy
import shutil
import tempfile
import time
from datetime import datetime

for name in [name for name in os.environ if name.startswith("TEMBORY_") and not name.startswith("TEMBORY_TEST_")]:
    del os.environ[name]
os.environ.pop("DATABASE_URL", None)
scratch = os.environ["TEMBORY_DATA_DIR"] = tempfile.mkdtemp(prefix="tembory-test-")
os.environ["TEMBORY_DATABASE_URL"] = os.environ.get("TEMBORY_TEST_DATABASE_URL", "")
os.environ["TEMBORY_LOG_LEVEL"] = "warning"
# Playwright keeps an event loop on the test's thread, which Django would take for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
atexit.register(shutil.rmtree, scratch, ignore_errors=True)

# The run starts at this moment. The processes that it starts inherit the difference, so they all agree.
if (moment := os.environ.get("TEMBORY_TEST_CLOCK")) and "TEST_CLOCK_AHEAD_SECONDS" not in os.environ:
    clock = os.path.join(os.path.dirname(__file__), "support", "clock")
    os.environ["TEST_CLOCK_AHEAD_SECONDS"] = str(datetime.fromisoformat(moment).timestamp() - time.time())
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [clock, os.environ.get("PYTHONPATH")]))
    runpy.run_path(os.path.join(clock, "sitecustomize.py"))

from tembory_admin.settings import *  # noqa: E402, F403
from tembory_admin.settings import DATABASE_URL, DATABASES  # noqa: E402

if not DATABASE_URL:
    DATABASES["default"]["TEST"] = {"NAME": os.path.join(scratch, "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
