"""Copies the whole embedded store into an empty PostgreSQL database: accounts, keys and waiting jobs too."""

from pathlib import Path

from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from memory.engine.errors import Refusal
from memory.models.projects import Project
from memory.models.search import VectorField
from memory.services.store.transactions import write_transaction
from tembory_admin import database
from tembory_admin.encryption.driver import sqlite


def transfer_store(source: Path) -> dict[str, int]:
    """The rows copied, by table. It is one transaction, and the source is left as it was."""
    if connection.vendor != "postgresql":
        raise Refusal("Set TEMBORY_DATABASE_URL to the PostgreSQL database that is to receive the store.")
    if not source.is_file() or not source.stat().st_size:
        raise Refusal(f"There is no embedded store at {source}. Set TEMBORY_DATA_DIR to its folder.")
    if database.applied_migrations(source) != set(MigrationRecorder(connection).applied_migrations()):
        raise Refusal("The store is of another version. Run `tembory migrate` without TEMBORY_DATABASE_URL first.")
    tables = [model for model in apps.get_models(include_auto_created=True) if model._meta.can_migrate(connection)]
    with write_transaction():
        if Project.objects.exists() or User.objects.exists():
            raise Refusal("The PostgreSQL database already has projects or accounts. Transfer into an empty one.")
        try:
            return database.copy_into_postgresql(source, tables, vector_field=VectorField)
        except sqlite.OperationalError:
            raise Refusal(
                "The store is in use. Stop `tembory serve` first, or later turns would stay behind."
            ) from None
