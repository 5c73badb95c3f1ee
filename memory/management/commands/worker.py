from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from memory.management import background
from tembory_admin import container
from tembory_admin.serving.processes import stop_signal

# Under the ten seconds that Docker allows between SIGTERM and SIGKILL.
_JOB_GRACE_SECONDS = 8


class Command(BaseCommand):
    help = "Run a Celery worker for the broker in TEMBORY_BROKER_URL."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--beat", action="store_true", help="Also run the schedule. One worker at least must.")

    def handle(self, *args: Any, beat: bool, **options: Any) -> None:
        if not settings.BROKER_URL:
            raise CommandError("Set TEMBORY_BROKER_URL. Without a broker, `tembory serve` does the background work.")
        told_to_stop = stop_signal()
        container.note_port(None)
        background.start(beat=beat)
        self.stdout.write(f"The worker is running{', with beat' if beat else ''}.")
        self.stdout.flush()
        while not told_to_stop.wait(1):
            pass
        background.stop_and_exit(wait_seconds=_JOB_GRACE_SECONDS)
