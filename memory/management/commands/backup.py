from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.db import DatabaseError

from memory.engine.errors import Refusal
from memory.engine.values import gettext_noop
from memory.management.base import ServiceCommand
from memory.services.projects.audit import COMMAND_LINE, Area, audit
from memory.services.store.backup import back_up, is_store_empty


class Command(ServiceCommand):
    help = "Write the embedded store and its secret to one file. Safe while serving."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        back_up(file)
        self.stdout.write(f"Wrote {file}. It holds every conversation and the server's secret: keep it private.")
        if is_store_empty():
            self.stderr.write(f"The store in {settings.DATA_DIR} has no project or account. Check TEMBORY_DATA_DIR.")
        try:
            audit(None, COMMAND_LINE, Area.EXPORT, gettext_noop("Backed up the server"))
        except (Refusal, DatabaseError):
            # A store that is full, or of another version, is the one most in need of a backup.
            self.stderr.write("The backup is whole, but the audit log could not record it.")
