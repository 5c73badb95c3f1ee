"""A finding in the reader's language."""

from dataclasses import replace

from django.utils.translation import gettext

from memory.engine import records
from memory.engine.findings import CHECKS, TITLES, describe
from memory.engine.values import JsonObject
from memory.models.findings import Finding
from memory.services.projects.sentences import translated


def finding_json(row: Finding) -> JsonObject:
    """As the API, the webhook and the pages give it."""
    message, fix = _as_an_opinion(row) if row.source == Finding.Source.MODEL else describe(_as_read(row), gettext)
    return {
        "id": row.pk,
        "code": row.code,
        "severity": row.severity,
        "source": str(row.source),
        "title": gettext(TITLES[row.code]),
        "message": message,
        "evidence": row.evidence,
        "fix": fix,
        "tool": row.tool or None,
        "status": str(row.status),
    }


def _as_read(row: Finding) -> records.Finding:
    """A model's failure is stored as one of our own English sentences. A tool's error is the tool's own words."""
    fault = row.as_record()
    if row.code != "summary_failed":
        return fault
    return replace(fault, details=fault.details | {"error": translated(fault.details.get("error", ""))})


def _as_an_opinion(row: Finding) -> tuple[str, str]:
    """A model's finding has the model's own reason where a rule's has values."""
    if "sentence" in row.details:
        message = gettext("The model says that “%(quote)s” breaks the rule “%(sentence)s”: %(reason)s")
    else:
        message = gettext("The model points at “%(quote)s”: %(reason)s")
    return message % row.details, gettext(CHECKS["other_fault"].fix)
