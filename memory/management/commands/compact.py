from typing import Any

from memory.management.base import ServiceCommand
from memory.services.erasure.compacting import compact


class Command(ServiceCommand):
    help = "Rewrite the embedded store, so that no byte of deleted text stays in it. Saves wait meanwhile."

    def handle(self, *args: Any, **options: Any) -> None:
        compact()
        self.stdout.write("Compacted the store.")
