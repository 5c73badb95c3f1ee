from collections.abc import Iterator

from memory.engine.findings.check import Check, at_reply, at_turn
from memory.engine.findings.review import History, Turn
from memory.engine.payloads.broken import broken_reply
from memory.engine.records import Finding
from memory.engine.values import clip, gettext_noop


def failed_agent(turn: Turn, history: History) -> Iterator[Finding]:
    if variant := broken_reply(turn.reply):
        yield CHECK.found("", {"variant": variant}, at_reply(turn, turn.reply))
    elif turn.error:
        yield CHECK.found("", {"error": clip(turn.error, 300)}, at_turn(turn.number, "save"))


CHECK = Check(
    code="agent_failed",
    severity="error",
    title=gettext_noop("Agent failed"),
    meaning=gettext_noop("The turn ended in an error, or with something that is no reply."),
    message=gettext_noop("The agent ended with an error: %(error)s"),
    messages={
        "stopped": gettext_noop("The agent reached its limit of iterations and gave no reply."),
        "written_call": gettext_noop("The agent wrote a tool call as its reply, so the tool did not run."),
    },
    fix=gettext_noop("Open the execution in n8n. Any action in the tools panel did run, so check it before a retry."),
    fixes={
        "stopped": gettext_noop("Look in the tools panel for a call that keeps failing, or raise Max Iterations."),
        "written_call": gettext_noop(
            "Choose a model that supports tool calls, and do not describe their syntax to it."
        ),
    },
    rule=failed_agent,
)
