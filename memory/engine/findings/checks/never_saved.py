"""Raised by a periodic chore, since no save comes to judge. A late save withdraws it."""

from memory.engine.findings.check import Check
from memory.engine.values import gettext_noop

CHECK = Check(
    code="never_saved",
    severity="warning",
    title=gettext_noop("Never saved"),
    meaning=gettext_noop("A turn loaded its memory and was never saved."),
    message=gettext_noop(
        "This turn was loaded, but no save came within 15 minutes. Its reply and any actions are missing from memory."
    ),
    fix=gettext_noop(
        "Open this run in n8n: the agent probably failed, or a branch skipped the save. Set the Agent's On Error "
        "to Continue, so that failed turns are saved too."
    ),
)
