from typing import Any

from django.conf import settings

from memory.management.base import ServiceCommand
from memory.services.store.transfer import transfer_store
from tembory_admin.store import DATABASE_NAME


class Command(ServiceCommand):
    help = "Copy the embedded store into the empty PostgreSQL database in TEMBORY_DATABASE_URL."

    def handle(self, *args: Any, **options: Any) -> None:
        copied = transfer_store(settings.DATA_DIR / DATABASE_NAME)
        self.stdout.write(f"Copied {sum(copied.values()):,} rows, with {copied['memory_execution']:,} executions.")
        self.stdout.write(f"Every server and worker needs the same secret as before: see {settings.DATA_DIR}.")
