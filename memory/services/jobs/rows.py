"""The statements that every job costs. Each save queues one, and through the ORM they add a tenth to a turn's work."""

import uuid
from typing import Any

from django.db import connection, connections
from django.utils import timezone

from memory.models.jobs import Job

_FIELDS = {field.attname: field for field in Job._meta.concrete_fields}
# The idle update locks a waiting row, so that no worker starts it before this transaction's changes can be seen.
_INSERT = (
    f"""INSERT INTO memory_job ("{'","'.join(_FIELDS)}") VALUES ({",".join(["%s"] * len(_FIELDS))}) """
    """ON CONFLICT (kind, "key") WHERE status='pending' DO UPDATE SET attempts=memory_job.attempts RETURNING id"""
)
# While a project is being erased from, its other jobs wait: they might send out what is about to go.
_DUE = (
    "SELECT * FROM memory_job WHERE id=%s AND due_at<=%s AND status IN ('pending', 'running') AND (kind='erase' "
    "OR NOT EXISTS (SELECT 1 FROM memory_project WHERE memory_project.id=project_id AND is_erasing))"
)


def insert_unless_waiting(job: Job) -> uuid.UUID:
    """The job's id, or that of the one with its kind and key that already waits."""
    with connection.cursor() as cursor:
        cursor.execute(_INSERT, _stored({name: getattr(job, name) for name in _FIELDS}))
        return uuid.UUID(str(cursor.fetchall()[0][0]))


def find_due(job_id: uuid.UUID | str) -> Job | None:
    return next(iter(Job.objects.raw(_DUE, _stored({"id": job_id, "due_at": timezone.now()}))), None)


def update_if(expected: dict[str, object], **values: object) -> bool:
    """Changes the job whose columns are as `expected`, and says whether there was one."""
    changes, conditions = [f"{name}=%s" for name in values], [f"{name}=%s" for name in expected]
    with connection.cursor() as cursor:
        statement = f"UPDATE memory_job SET {', '.join(changes)} WHERE {' AND '.join(conditions)}"
        cursor.execute(statement, _stored(values) + _stored(expected))
        return bool(cursor.rowcount)


def _stored(values: dict[str, object]) -> list[Any]:
    database = connections["default"]
    return [_FIELDS[name].get_db_prep_save(value, database) for name, value in values.items()]
