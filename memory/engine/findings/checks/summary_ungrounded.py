"""Raised by the summary job."""

from memory.engine.findings.check import Check
from memory.engine.values import gettext_noop

CHECK = Check(
    code="summary_ungrounded",
    severity="warning",
    title=gettext_noop("Ungrounded summary"),
    meaning=gettext_noop("The summary model stated an id that it had not been given."),
    message=gettext_noop("The summary model stated %(values)s, which it had not been given."),
    fix=gettext_noop("If this happens often, choose a stronger summary model."),
)
