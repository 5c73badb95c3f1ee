import os
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from memory.engine.values import gettext_noop
from memory.management.base import ServiceCommand
from memory.services.projects.audit import COMMAND_LINE, Area, audit
from memory.services.store.backup import restore


class Command(ServiceCommand):
    help = "Replace the embedded store and its secret with a backup. What is replaced is kept beside it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        restored = restore(file)
        audit(None, COMMAND_LINE, Area.IMPORT, gettext_noop("Restored the server from a backup"))
        self.stdout.write(f"Restored {file}.")
        if restored.previous:
            self.stdout.write(f"What it replaced is in {restored.previous}. Delete that once you are sure.")
        if restored.secret_changed and (os.environ.get("TEMBORY_SECRET") or os.environ.get("TEMBORY_SECRET_FILE")):
            self.stderr.write("TEMBORY_SECRET differs from the backup's secret. Unset it, or stored keys stay locked.")
        elif restored.secret_changed and restored.previous:
            self.stdout.write("The secret has changed. If the server is running, restart it.")
