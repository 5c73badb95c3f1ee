"""Storing a project's connections, and how each last went."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.values import JsonObject, gettext_noop
from memory.models.connections import Connection, OutsideMemory
from memory.models.projects import Project
from memory.providers.http import OutgoingError
from memory.services.projects.audit import Area, audit
from memory.services.store.crypto import decrypt, encrypt
from memory.services.store.transactions import write_transaction

Kind = Connection.Kind


def connect(*, project: Project, kind: str, url: str, secret: str, settings: JsonObject, actor: str) -> Connection:
    """For a connection that has just been tried."""
    with write_transaction():
        connection = project.connections.filter(kind=kind).first() or Connection(project=project, kind=kind)
        if (connection.url, connection.settings.get("where")) != (url, settings.get("where")):
            connection.position = {}
        connection.url, connection.secret_encrypted, connection.settings = url, encrypt(secret), settings
        connection.succeeded_at, connection.failed_at, connection.error = timezone.now(), None, {}
        connection.save()
        _note_where_turns_go(project)
        audit(project, actor, Area.SETTINGS, gettext_noop("Connected to %(url)s"), url=url)
    return connection


def disconnect(*, connection: Connection, actor: str) -> None:
    project = connection.project
    with write_transaction():
        audit(project, actor, Area.SETTINGS, gettext_noop("Disconnected from %(url)s"), url=connection.url)
        if connection.kind == Kind.TESS:
            project.model_choices.exclude(workspace="").delete()
        if connection.kind == Kind.MEM0:
            OutsideMemory.objects.filter(contact__project=project).delete()
        connection.delete()
        _note_where_turns_go(project)


def secret_of(connection: Connection) -> str:
    try:
        return decrypt(connection.secret_encrypted)
    except Refusal:
        raise OutgoingError(gettext_noop("The key was stored under another server secret. Enter it again.")) from None


@contextmanager
def noting_outcome(project_pk: int, kind: str) -> Iterator[None]:
    rows = Connection.objects.filter(project=project_pk, kind=kind)
    try:
        yield
    except OutgoingError as error:
        with write_transaction():
            rows.update(failed_at=timezone.now(), error={"message": error.message, "details": error.details})
        raise
    with write_transaction():
        rows.update(succeeded_at=timezone.now())


def _note_where_turns_go(project: Project) -> None:
    project.sends_to = [
        one.kind for one in project.connections.all() if one.kind == Kind.MEM0 or one.settings.get("writesSince")
    ]
    project.save(update_fields=["sends_to"])
