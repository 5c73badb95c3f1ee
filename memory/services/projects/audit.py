"""The audit log."""

from memory.engine.values import Json, JsonObject, clip
from memory.models.audit import AuditEvent
from memory.models.projects import Project
from memory.services.store.transactions import write_transaction

Area = AuditEvent.Area
COMMAND_LINE = "command line"
SERVER = "server"


def audit(project: Project | None, actor: str, area: Area, action: str, /, **details: Json) -> None:
    """Record an action. `action` is a gettext_noop sentence; `details` fill it and must hold no customer's data."""
    with write_transaction():
        AuditEvent.objects.create(project=project, actor=clip(actor, 200), area=area, action=action, details=details)


def audit_settings(project: Project, actor: str, action: str, before: JsonObject, after: JsonObject) -> None:
    """Records each setting that differs, with its value before and after. They fill `%(names)s` in `action`."""
    if changes := [[name, before[name], value] for name, value in after.items() if value != before[name]]:
        audit(project, actor, Area.SETTINGS, action, names=", ".join(name for name, _, _ in changes), changes=changes)
