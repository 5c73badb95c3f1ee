"""Raised by the summary job."""

from memory.engine.findings.check import Check
from memory.engine.values import gettext_noop

CHECK = Check(
    code="summary_failed",
    severity="warning",
    title=gettext_noop("Summary failed"),
    meaning=gettext_noop("The summary model gave nothing usable."),
    message=gettext_noop("The summary model gave nothing usable: %(error)s"),
    fix=gettext_noop("Check the summary model's address, name and key in the settings."),
)
