"""The audit log in words, and as a file."""

from collections.abc import Iterator

from django.db.models import QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext, gettext_noop

from memory.engine.errors import Refusal
from memory.engine.values import Json, JsonObject, iso
from memory.formats.export import signed_lines
from memory.formats.spreadsheet import csv_lines
from memory.models.audit import AuditEvent
from memory.models.projects import Project, Role
from memory.services.export.selection import id_batches
from memory.services.export.writing import CONTENT_TYPES, Export
from memory.services.projects.audit import Area, audit
from memory.services.store.crypto import signing_key

_COLUMNS = ("at", "actor", "area", "action")
_WORDS = {
    "open": gettext_noop("open"),
    "resolved": gettext_noop("resolved"),
    "dismissed": gettext_noop("dismissed"),
    "muted": gettext_noop("muted"),
    "success": gettext_noop("succeeded"),
    "error": gettext_noop("failed"),
    "read": gettext_noop("reads"),
    "side_effect": gettext_noop("changes something"),
    "auto": gettext_noop("automatic"),
}


def describe(event: AuditEvent) -> str:
    details = event.details
    if event.area == Area.MEMBER and "role" in details:
        details = details | {"role": Role(details["role"]).label.lower()}
    for name in details.keys() & {"status", "kind"}:
        details = details | {name: gettext(_WORDS.get(details[name], details[name]))}
    # Any event may have `changes`: a list of a setting's name, its value before and its value after.
    changes = [f"{name}: {_value(old)} → {_value(new)}" for name, old, new in details.get("changes", ())]
    if "names" in details and changes:
        details, changes = details | {"names": "; ".join(changes)}, []
    return str(gettext(event.action) % details) + (f" ({'; '.join(changes)})" if changes else "")


def _value(value: Json) -> str:
    if isinstance(value, bool):
        return gettext("on") if value else gettext("off")
    text = ", ".join(map(str, value)) if isinstance(value, list) else value
    return gettext("none") if text in (None, "") else str(text)


def export_audit_log(
    *, project: Project, events: QuerySet[AuditEvent], file_format: str, actor: str, separator: str
) -> Export:
    if file_format not in ("csv", "jsonl"):
        raise Refusal("format must be csv or jsonl.", field="format")
    audit(project, actor, Area.EXPORT, gettext_noop("Exported the audit log as %(format)s"), format=file_format)
    records, now = _records(events, translation.get_language()), timezone.now()
    if file_format == "csv":
        chunks = csv_lines(
            _COLUMNS, ([record[column] for column in _COLUMNS] for record in records), separator=separator
        )
    else:
        header = {"project": project.slug, "createdAt": iso(now), "holds": "auditEvents"}
        chunks = signed_lines(header, records, signing_key())
    return Export(f"tembory-{project.slug}-audit-{now:%Y%m%d-%H%M%S}.{file_format}", CONTENT_TYPES[file_format], chunks)


def _records(events: QuerySet[AuditEvent], language: str) -> Iterator[JsonObject]:
    for ids in id_batches(events.order_by("at", "pk"), 500):
        with translation.override(language):
            batch = [(event, describe(event)) for event in AuditEvent.objects.filter(pk__in=ids).order_by("at", "pk")]
        for event, action in batch:
            when_and_who = {"at": iso(event.at), "actor": event.actor}
            yield {"type": "auditEvent", **when_and_who, "area": event.area, "action": action, "details": event.details}
