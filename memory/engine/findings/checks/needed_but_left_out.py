from collections.abc import Iterator

from memory.engine.findings.check import Check, at_call
from memory.engine.findings.inputs import with_known_input
from memory.engine.findings.review import History, Sent, Turn
from memory.engine.records import Finding
from memory.engine.snapshot import PastCall
from memory.engine.values import gettext_noop

# A shorter result, such as a sum or "ok", costs nothing to fetch again.
_TRIVIAL_RESULT = 12


def refetched_results(turn: Turn, history: History) -> Iterator[Finding]:
    reads = [
        call
        for call in with_known_input(turn, "read")
        if call.status == "success" and len(call.evidence or "") > _TRIVIAL_RESULT
    ]
    earlier = history.calls_with_input(reads) if reads else ()
    held = {(call.name, call.input_hash, call.evidence): call for call in earlier}
    for call in reads:
        first = held.pop((call.name, call.input_hash, call.evidence), None)
        if first and (sent := history.sent()) and (reason := _why_left_out(first, sent)):
            details = {"otherTurn": first.turn, "variant": reason}
            yield CHECK.found(call.name, details, at_call(first, "first"), at_call(call, "again"))


def _why_left_out(call: PastCall, sent: Sent) -> str:
    if (call.evidence or "") in sent.context:
        return ""
    reasons = [
        str(omission["reason"])
        for omission in sent.left_out
        if (omission["block"], omission["turn"], omission["tool"]) == ("toolEvidence", call.turn, call.name[:80])
    ]
    # The manifest is capped, and what it drops first is what fell out of the window.
    return next((reason for reason in reasons if reason != "superseded"), "" if reasons else "window")


CHECK = Check(
    code="needed_but_left_out",
    severity="info",
    title=gettext_noop("Needed but left out"),
    meaning=gettext_noop("The agent fetched again what memory held but had not sent."),
    message=gettext_noop(
        "%(tool)s fetched the same result as in turn %(otherTurn)s. Memory held it, but had not sent it whole."
    ),
    fix=gettext_noop(
        "Raise maxChars or choose a larger preset. Replay this turn to see which budget would have kept the result."
    ),
    fixes={
        "window": gettext_noop("Raise lastTools, so that older results stay in the context."),
        "expired": gettext_noop("Raise toolTtlSeconds, if this tool's results stay true for longer."),
        "disabled": gettext_noop("Turn the toolEvidence block on."),
    },
    rule=refetched_results,
)
