"""Sending new findings to a project's webhook."""

from memory.models.projects import Project
from memory.services.jobs import enqueue

JOB = "send_findings"


def queue_delivery(project: Project) -> None:
    enqueue(JOB, key=project.pk, project=project)
