"""The n8n servers that a project pulls from, and when each is due."""

from datetime import timedelta

from django.utils import timezone

from memory.engine.values import clip, gettext_noop
from memory.models.imports import Import, N8nSource
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.providers.n8n import N8nApi, base_address, workflow_in
from memory.services.imports.workflows import ALL_WORKFLOWS, choose_workflow
from memory.services.jobs.queue import enqueue, periodic
from memory.services.projects.audit import COMMAND_LINE, SERVER, Area, audit
from memory.services.projects.outgoing import may_reach_private
from memory.services.store.crypto import decrypt, encrypt
from memory.services.store.transactions import write_transaction

_CONNECTED = gettext_noop("Started to pull executions from %(url)s")
_DISCONNECTED = gettext_noop("Stopped pulling executions from %(url)s")


def add_source(
    *, project: Project, url: str, key: str, workflow_id: str, every_minutes: int | None, actor: str
) -> N8nSource:
    """Tries the address, the key and the workflow first, and raises `OutgoingError`.

    A schedule that exists keeps its position, and so does one that has yet to name its workflow.
    """
    names = {"project": project, "url": base_address(url)}
    is_trusted = actor == COMMAND_LINE or N8nSource.objects.filter(**names, may_be_private=True).exists()
    trial = N8nSource(**names, encrypted_key=encrypt(key.strip()), may_be_private=is_trusted)
    given = workflow_in(workflow_id) or workflow_id.strip() or workflow_in(url)
    chosen = choose_workflow(api_of(trial), given)
    schedules = N8nSource.objects.filter(**names, workflow_id__in=(chosen, ""), every_minutes__isnull=False)
    source = (schedules.order_by("-workflow_id").first() if every_minutes else None) or trial
    source.workflow_id, source.encrypted_key, source.every_minutes = chosen, trial.encrypted_key, every_minutes
    source.may_be_private = is_trusted
    with write_transaction():
        source.save()
        _note_if_connected(project)
        audit(project, actor, Area.IMPORT, _CONNECTED, url=source.url)
    return source


def remove_source(source: N8nSource, *, actor: str) -> None:
    with write_transaction():
        audit(source.project, actor, Area.IMPORT, _DISCONNECTED, url=source.url)
        source.delete()
        _note_if_connected(source.project)


def start_pull(source: N8nSource, *, actor: str, queue: bool = True) -> Import:
    """A source has one pull at a time: if one is under way, it is the one returned."""
    with write_transaction():
        sources = N8nSource.objects.filter(pk=source.pk)
        sources.update(next_pull_at=source.every_minutes and timezone.now() + timedelta(minutes=source.every_minutes))
        record = source.imports.first() or Import.objects.create(
            project=source.project,
            source=source,
            source_url=source.url,
            actor=clip(actor, 200),
            format="n8n_executions",
        )
        if queue and not Job.objects.filter(key=str(record.pk), status=Job.Status.RUNNING).exists():
            enqueue("pull", key=record.pk, project=source.project)
    return record


@periodic(seconds=20)
def start_due_pulls() -> None:
    for source in N8nSource.objects.filter(next_pull_at__lte=timezone.now()).select_related("project")[:50]:
        start_pull(source, actor=SERVER)


def api_of(source: N8nSource) -> N8nApi:
    allow_private = source.may_be_private or may_reach_private(source.url)
    workflow_id = "" if source.workflow_id == ALL_WORKFLOWS else source.workflow_id
    return N8nApi(source.url, decrypt(source.encrypted_key), allow_private, workflow_id)


def _note_if_connected(project: Project) -> None:
    project.has_n8n = project.n8n_sources.exclude(every_minutes=None).exists()
    project.save(update_fields=["has_n8n"])
