"""Moves the clock of every Python process that has this folder on its path. tests/settings.py puts it there."""

import os
import time

import time_machine

time_machine.travel(time.time() + float(os.environ["TEST_CLOCK_AHEAD_SECONDS"]), tick=True).start()
