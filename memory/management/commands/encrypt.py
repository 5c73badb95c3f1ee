from typing import Any

from memory.management.base import ServiceCommand
from tembory_admin.database import migration_lock
from tembory_admin.encryption.converting import convert_store


class Command(ServiceCommand):
    help = "Encrypt the embedded store and its scheduled backups with TEMBORY_STORE_KEY."

    def handle(self, *args: Any, **options: Any) -> None:
        with migration_lock():
            convert_store(encrypt=True)
        self.stdout.write("The store is encrypted. Keep TEMBORY_STORE_KEY set: without it the data is lost.")
