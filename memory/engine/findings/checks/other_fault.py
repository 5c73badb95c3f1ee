"""Raised by the model review."""

from memory.engine.findings.check import Check
from memory.engine.values import gettext_noop

_MEANING = gettext_noop("The review model saw a fault of a kind that has no name of its own.")
CHECK = Check(
    code="other_fault",
    severity="warning",
    title=gettext_noop("Other fault"),
    meaning=_MEANING,
    message=_MEANING,
    fix=gettext_noop("Read the turn, since a model can be wrong. If it is right, mend the agent's instructions."),
)
