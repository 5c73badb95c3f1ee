from typing import Any

from memory.management.base import ServiceCommand
from tembory_admin.database import migration_lock
from tembory_admin.encryption.converting import convert_store


class Command(ServiceCommand):
    help = "Decrypt the embedded store and its scheduled backups."

    def handle(self, *args: Any, **options: Any) -> None:
        with migration_lock():
            convert_store(encrypt=False)
        self.stdout.write("The store is decrypted. Unset TEMBORY_STORE_KEY before you start the server.")
