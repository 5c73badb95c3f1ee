"""The real settings on a scratch folder. TEMBORY_TEST_DATABASE_URL moves the suite to PostgreSQL."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("TEMBORY_") and not name.startswith("TEMBORY_TEST_")]:
    del os.environ[name]
scratch = os.environ["TEMBORY_DATA_DIR"] = tempfile.mkdtemp(prefix="tembory-test-")
os.environ["TEMBORY_DATABASE_URL"] = os.environ.get("TEMBORY_TEST_DATABASE_URL", "")
os.environ["TEMBORY_LOG_LEVEL"] = "warning"
# Playwright keeps an event loop on the test's thread, which Django would take for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
atexit.register(shutil.rmtree, scratch, ignore_errors=True)

from tembory_admin.settings import *  # noqa: E402, F403
from tembory_admin.settings import DATABASE_URL, DATABASES  # noqa: E402

if not DATABASE_URL:
    DATABASES["default"]["TEST"] = {"NAME": os.path.join(scratch, "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
