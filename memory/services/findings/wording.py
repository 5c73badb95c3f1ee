"""A finding in the reader's language."""

from django.utils.translation import gettext

from memory.engine.findings import TITLES, describe
from memory.engine.values import JsonObject
from memory.models.findings import Finding


def finding_json(row: Finding) -> JsonObject:
    """As the API, the webhook and the pages give it."""
    message, fix = describe(row.as_record(), gettext)
    return {
        "id": row.pk,
        "code": row.code,
        "severity": row.severity,
        "title": gettext(TITLES[row.code]),
        "message": message,
        "evidence": row.evidence,
        "fix": fix,
        "tool": row.tool or None,
        "status": str(row.status),
    }
