"""Raised by the gate, so that the project's alert calls an attendant."""

from memory.engine.findings.check import Check
from memory.engine.values import gettext_noop

CHECK = Check(
    code="handed_off",
    severity="error",
    title=gettext_noop("Attendant needed"),
    meaning=gettext_noop("The gate stopped a reply and handed the thread to an attendant."),
    message=gettext_noop("The agent's reply was withheld, and the customer now waits for an attendant."),
    fix=gettext_noop("Read the withheld reply and what the tools did, then answer the customer yourself."),
)
