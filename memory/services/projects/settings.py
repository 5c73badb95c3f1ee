"""Changing how a project's contexts are built."""

from collections.abc import Mapping

from django.utils.translation import gettext_noop

from memory.engine.settings import Settings, overrides, resolve_settings
from memory.engine.values import Json, JsonObject
from memory.models.projects import Project
from memory.services.jobs.queue import enqueue
from memory.services.projects.audit import audit_settings
from memory.services.store.transactions import write_transaction

# Its handler is with the totals, which keep some figures by the project's own day.
RECOUNT_JOB = "recount"
_CHANGED = gettext_noop("Changed the memory settings: %(names)s")


def apply_settings(*, project: Project, changes: Mapping[str, Json], actor: str, replace: bool = False) -> None:
    """Lays `changes` over the project's settings, or with `replace` over the defaults. The next load uses them."""
    with write_transaction():
        stored = Project.objects.select_for_update(no_key=True).values_list("settings", flat=True).get(pk=project.pk)
        before, _ = resolve_settings(stored)
        after, _ = resolve_settings({} if replace else stored, changes)
        project.settings = overrides(after)
        project.save(update_fields=["settings"])
        audit_settings(project, actor, _CHANGED, _flat(before), _flat(after))
        if after.time_zone != before.time_zone:
            enqueue(RECOUNT_JOB, project=project)


def set_idle_close(*, project: Project, seconds: int | None, actor: str) -> None:
    if seconds != project.idle_close_seconds:
        with write_transaction():
            before, after = ({"idleCloseSeconds": value} for value in (project.idle_close_seconds, seconds))
            audit_settings(project, actor, _CHANGED, before, after)
            project.idle_close_seconds = seconds
            project.save(update_fields=["idle_close_seconds"])


def _flat(settings: Settings) -> JsonObject:
    """With each block as a setting of its own."""
    values = settings.as_json()
    blocks = values.pop("blocks")
    return values | dict(blocks)
