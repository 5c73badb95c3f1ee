"""Raised by a periodic chore, since nothing comes to judge."""

from memory.engine.findings.check import Check
from memory.engine.values import gettext_noop

CHECK = Check(
    code="unanswered",
    severity="error",
    title=gettext_noop("Unanswered message"),
    meaning=gettext_noop("A customer wrote, and neither the agent nor an attendant answered."),
    message=gettext_noop("The customer's message was received, but no answer went out within 5 minutes."),
    fix=gettext_noop(
        "Answer the customer yourself. If no attendant had the thread, open the workflow's executions in n8n: the run "
        "for this message stopped or failed. The agent will get these words when the customer writes again."
    ),
)
