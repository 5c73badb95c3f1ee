from collections.abc import Iterator

from memory.engine.findings.check import Check, at_call
from memory.engine.findings.review import History, Turn
from memory.engine.records import Finding
from memory.engine.values import gettext_noop


def failed_calls(turn: Turn, history: History) -> Iterator[Finding]:
    last_success = {call.past.name: call.past.position for call in turn.calls if call.past.status == "success"}
    for call in (call.past for call in turn.calls if call.past.status == "error"):
        recovered = last_success.get(call.name, -1) > call.position
        details = {"error": call.memo.error, "variant": "recovered" if recovered else ""}
        yield CHECK.found(call.name, details, at_call(call, "call"))


CHECK = Check(
    code="tool_failed",
    severity="warning",
    title=gettext_noop("Tool failed"),
    meaning=gettext_noop("A tool returned an error or refused the request."),
    message=gettext_noop("%(tool)s failed: %(error)s"),
    messages={
        "recovered": gettext_noop("%(tool)s failed, then worked later in the turn. The error was: %(error)s"),
    },
    fix=gettext_noop(
        "Open the call to see its input and the error. If the input is wrong, make the tool's description "
        "clearer; if not, check the service behind the tool."
    ),
    rule=failed_calls,
)
