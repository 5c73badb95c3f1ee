"""Reading n8n's own chat memory, once or on a schedule. Each message is read once, so nothing erased comes back."""

import tempfile
from datetime import timedelta

from django.utils import timezone

from memory.engine.values import compact
from memory.formats.imports.rows import NODE_SUFFIX
from memory.models.connections import Connection
from memory.models.jobs import Job
from memory.services.imports.files import import_file
from memory.services.jobs.queue import enqueue, handler, periodic
from memory.services.outside.chat_memory import open_memory, written_turn
from memory.services.outside.retrying import retrying
from memory.services.projects.audit import SERVER
from memory.services.projects.connections import Kind
from memory.services.store.transactions import write_transaction

READ_JOB = "chat_memory_read"


def start_reading(connection: Connection) -> None:
    minutes = connection.settings["everyMinutes"]
    with write_transaction():
        due_at = timezone.now() + timedelta(minutes=minutes) if minutes else None
        Connection.objects.filter(pk=connection.pk).update(next_read_at=due_at)
        if not Job.objects.filter(kind=READ_JOB, key=str(connection.pk), status=Job.Status.RUNNING).exists():
            enqueue(READ_JOB, key=connection.pk, project=connection.project)


@periodic(seconds=20)
def start_due_readings() -> None:
    for connection in Connection.objects.filter(next_read_at__lte=timezone.now())[:50]:
        start_reading(connection)


@handler(READ_JOB)
def read_chat_memory(job: Job) -> None:
    for connection in Connection.objects.filter(pk=int(job.key)):
        position = dict(connection.position)
        with tempfile.TemporaryFile() as file:
            with retrying(job, Kind.CHAT_MEMORY), open_memory(connection) as memory:
                for row in memory.new_rows(position):
                    if not written_turn(row["message"]):
                        file.write(compact(row).encode(errors="replace") + b"\n")
                        # Turns are written back under the names that n8n's node gives its sessions.
                        position["suffix"] = suffix[0] if (suffix := NODE_SUFFIX.search(str(row["session_id"]))) else ""
            if file.tell():
                import_file(project=connection.project, file=file, options={}, actor=SERVER, watch=lambda _: None)
        with write_transaction():
            Connection.objects.filter(pk=connection.pk, url=connection.url).update(position=position)
