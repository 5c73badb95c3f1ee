"""What the commands share."""

from typing import Any

from django.core.management import BaseCommand, CommandError

from memory.engine.errors import Refusal


class ServiceCommand(BaseCommand):
    """A command that calls a service. A refusal becomes one line on stderr and exit status 1."""

    requires_system_checks = ()

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal.detail) from None
