"""Raised by a project's own rules, which are in engine/review."""

from memory.engine.findings.check import Check
from memory.engine.values import gettext_noop

CHECK = Check(
    code="rule_broken",
    severity="error",
    title=gettext_noop("Rule broken"),
    meaning=gettext_noop("The agent broke one of this project's own rules."),
    message=gettext_noop("The reply contains “%(phrases)s”, which a rule of this project forbids."),
    messages={
        "only_after": gettext_noop("%(tool)s was called before %(after)s had run."),
        "at_most_once": gettext_noop("%(tool)s ran again, and a rule of this project allows it only once."),
    },
    fix=gettext_noop(
        "State the rule in the agent's instructions. If the rule is too strict, change it under Findings."
    ),
)
