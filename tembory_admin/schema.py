"""Sets up an empty store and migrates an old one, safely when several processes start at once."""

import sys
from typing import Literal

from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from tembory_admin.database import migration_lock, withhold_tables_from

# Supabase gives these roles every new table, and serves them to anyone who has the project's public key.
_PUBLIC_ROLES = ("anon", "authenticated")


def prepare(*, if_old: Literal["migrate", "refuse", "leave"]) -> None:
    with migration_lock():
        executor = MigrationExecutor(connection)
        applied = {name for name in executor.loader.applied_migrations if name[0] == "memory"}
        if applied and if_old == "leave":
            return
        _refuse_newer(executor.loader)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            if applied and if_old == "refuse":
                raise CommandError("This store needs migrating. Run `tembory serve` or `tembory migrate` first.")
            if applied:
                print("Migrating the store to this version…", file=sys.stderr, flush=True)
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        withhold_tables_from(_PUBLIC_ROLES)


def migrate(arguments: list[str]) -> None:
    """Django's own command, which by itself would neither wait its turn nor notice a newer store."""
    with migration_lock():
        _refuse_newer(MigrationLoader(connection))
        call_command("migrate", *arguments)
        withhold_tables_from(_PUBLIC_ROLES)


def _refuse_newer(loader: MigrationLoader) -> None:
    if any(name[0] == "memory" and name not in loader.disk_migrations for name in loader.applied_migrations):
        raise CommandError("This store was written by a newer version of Tembory Admin. Install that version.")
