from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from memory.engine.values import gettext_noop
from memory.management.base import ServiceCommand
from memory.services.audit import COMMAND_LINE, Area, audit
from memory.services.backup import back_up


class Command(ServiceCommand):
    help = "Write the embedded store and its secret to one file. Safe while serving."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        back_up(file)
        audit(None, COMMAND_LINE, Area.EXPORT, gettext_noop("Backed up the server"))
        self.stdout.write(f"Wrote {file}. It holds every conversation and the server's secret: keep it private.")
