from collections.abc import Iterator

from memory.engine.findings.check import Check, at_turn
from memory.engine.findings.review import History, Turn
from memory.engine.records import Finding
from memory.engine.values import gettext_noop


def missing_calls(turn: Turn, history: History) -> Iterator[Finding]:
    if not turn.tools_captured:
        yield CHECK.found("", {}, at_turn(turn.number, "save"))


CHECK = Check(
    code="tools_not_captured",
    severity="warning",
    title=gettext_noop("Tools not captured"),
    meaning=gettext_noop("The workflow does not send its tool calls to memory."),
    message=gettext_noop(
        "The save had no field for tool calls, so memory cannot tell what the agent did in this turn."
    ),
    fix=gettext_noop(
        "Turn on Return Intermediate Steps in the Agent's options and send intermediateSteps with the save. For "
        "an agent with no tools, send an empty list."
    ),
    rule=missing_calls,
)
