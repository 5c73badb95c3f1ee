"""Deleting a whole project."""

import secrets

from django.db.models import Q

from memory.engine.values import gettext_noop
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.services.erasure.clearing import queue_clearing
from memory.services.erasure.deleting import delete_executions
from memory.services.jobs.queue import enqueue, handler
from memory.services.projects.audit import Area, audit
from memory.services.store.transactions import write_transaction
from memory.services.threads.locking import lock_thread_by_id, unless_erased


def delete_project(*, project: Project, actor: str) -> None:
    """At once nobody can reach it and its slug is free. A job deletes the rest in short steps."""
    with write_transaction():
        audit(None, actor, Area.ERASURE, gettext_noop("Deleted the project %(name)s"), name=project.name)
        for rows in (project.keys, project.members, project.invitations, project.n8n_sources, project.jobs):
            rows.all().delete()
        gone = {
            "slug": f"deleted-{secrets.token_hex(8)}",
            "is_deleted": True,
            "webhook_url": "",
            "retention_days": None,
        }
        Project.objects.filter(pk=project.pk).update(**gone)
        enqueue("delete_project", key=project.pk)


@handler("delete_project")
def delete_in_background(job: Job) -> None:
    finish_deleting(int(job.key))


def finish_deleting(project_pk: int) -> None:
    for project in Project.objects.filter(pk=project_pk, is_deleted=True):
        for thread_pk in list(project.threads.values_list("pk", flat=True)):
            with unless_erased():
                delete_executions(thread_pk, Q())
                with lock_thread_by_id(thread_pk) as writer:
                    writer.delete_thread()
        with write_transaction():
            project.delete()
            queue_clearing(after_erasure=True)
