"""Raised by an operator."""

from memory.engine.findings.check import Check
from memory.engine.values import gettext_noop

CHECK = Check(
    code="marked_faulty",
    severity="error",
    title=gettext_noop("Marked as faulty"),
    meaning=gettext_noop("Someone read the turn and marked it as faulty."),
    message=gettext_noop("%(by)s wrote: %(note)s"),
    fix=gettext_noop("If this can happen again, add a rule under Findings so that it is caught next time."),
)
