from typing import Any

from memory.management.base import ServiceCommand
from memory.services.erasure.clearing import shrink_file


class Command(ServiceCommand):
    help = "Rewrite the embedded store, to give the space of deleted rows back to the disk. Saves wait meanwhile."

    def handle(self, *args: Any, **options: Any) -> None:
        shrink_file()
        self.stdout.write("Compacted the store.")
