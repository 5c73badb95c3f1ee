from datetime import timedelta
from typing import Any

from django.core.management import CommandError, CommandParser
from django.utils import timezone

from memory.engine.values import iso
from memory.management.base import ServiceCommand
from memory.services.access.keys import create_key, known_permissions, revoke_key
from memory.services.projects.audit import COMMAND_LINE
from memory.services.projects.lifecycle import existing_project, get_or_create_project


class Command(ServiceCommand):
    help = "Create, list and revoke API keys."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="Print a new key. The project is created if it is new.")
        listing = actions.add_parser("list", help="List a project's keys.")
        revoke = actions.add_parser("revoke", help="Revoke a key at once.")
        for action in (create, listing, revoke):
            action.add_argument("--project", required=True, metavar="SLUG")
        create.add_argument("--name", default="n8n")
        create.add_argument("--permissions", default="memory", help="any of memory, read and manage, with commas")
        create.add_argument("--days", type=int, help="expire after this many days")
        create.add_argument("--rate-limit", type=int, help="requests a minute")
        revoke.add_argument("prefix", help="the key's first characters, as `key list` shows them")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        {"create": self._create, "list": self._list, "revoke": self._revoke}[action](options)

    def _create(self, options: dict[str, Any]) -> None:
        for name, most in (("days", 36_500), ("rate_limit", 10**9)):
            if options[name] is not None and not 1 <= options[name] <= most:
                raise CommandError(f"--{name.replace('_', '-')} must be from 1 to {most}.")
        permissions = known_permissions(options["permissions"].lower().replace(",", " ").split())
        _, token = create_key(
            project=get_or_create_project(options["project"]),
            name=options["name"],
            permissions=permissions,
            actor=COMMAND_LINE,
            expires_at=timezone.now() + timedelta(days=options["days"]) if options["days"] else None,
            rate_limit=options["rate_limit"],
        )
        self.stdout.write(token)

    def _list(self, options: dict[str, Any]) -> None:
        for key in existing_project(options["project"]).keys.order_by("pk"):
            state = "revoked" if key.revoked_at else "expired" if key.is_expired else "active"
            used = iso(key.last_used_at) or "never used"
            self.stdout.write("\t".join([key.prefix, state, ",".join(key.permissions), used, key.name]))

    def _revoke(self, options: dict[str, Any]) -> None:
        keys = [
            key for key in existing_project(options["project"]).keys.all() if options["prefix"].startswith(key.prefix)
        ]
        if len(keys) != 1:
            raise CommandError(f"{len(keys)} of the project's keys start that way. `key list` shows each key's prefix.")
        revoke_key(key=keys[0], actor=COMMAND_LINE)
        self.stdout.write(f"Revoked {keys[0].name}.")
