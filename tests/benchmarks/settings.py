"""The real settings, with one more route: the baseline."""

from tembory_admin.settings import *  # noqa: F403

ROOT_URLCONF = "tests.benchmarks.baseline"
