"""Changing how a project's contexts are built."""

from collections.abc import Mapping

from django.utils.translation import gettext_noop

from memory.engine.settings import overrides, resolve_settings
from memory.engine.values import Json
from memory.models.projects import Project
from memory.services.projects.audit import Area, audit
from memory.services.store.transactions import write_transaction

_CHANGED = gettext_noop("Changed the memory settings: %(names)s")


def apply_settings(*, project: Project, changes: Mapping[str, Json], actor: str, replace: bool = False) -> None:
    """Lays `changes` over the project's settings, or with `replace` over the defaults. The next load uses them."""
    with write_transaction():
        stored = Project.objects.select_for_update(no_key=True).values_list("settings", flat=True).get(pk=project.pk)
        before, _ = resolve_settings(stored)
        after, _ = resolve_settings({} if replace else stored, changes)
        project.settings = overrides(after)
        project.save(update_fields=["settings"])
        old = before.as_json()
        if changed := [name for name, value in after.as_json().items() if value != old[name]]:
            audit(project, actor, Area.SETTINGS, _CHANGED, names=", ".join(changed))


def set_idle_close(*, project: Project, seconds: int | None, actor: str) -> None:
    if seconds != project.idle_close_seconds:
        with write_transaction():
            project.idle_close_seconds = seconds
            project.save(update_fields=["idle_close_seconds"])
            audit(project, actor, Area.SETTINGS, _CHANGED, names="idleCloseSeconds")
