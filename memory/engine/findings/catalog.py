"""What each finding is called, what it says and what it suggests. Words are chosen when shown, to be translated."""

from collections import defaultdict
from collections.abc import Callable

from memory.engine.records import Finding, Severity
from memory.engine.snapshot import PastCall
from memory.engine.values import Json, JsonObject, gettext_noop

SEVERITY: dict[str, Severity] = {
    "unbacked_claim": "error",
    "repeated_side_effect": "error",
    "stale_id": "error",
    "unknown_id": "error",
    "tool_failed": "warning",
    "never_saved": "warning",
    "overlapping_turns": "warning",
    "tools_not_captured": "warning",
    "summary_failed": "warning",
    "summary_ungrounded": "warning",
    "needed_but_left_out": "info",
}

TITLES = {
    "unbacked_claim": gettext_noop("Unbacked claim"),
    "repeated_side_effect": gettext_noop("Repeated action"),
    "stale_id": gettext_noop("Stale id"),
    "unknown_id": gettext_noop("Unknown id"),
    "tool_failed": gettext_noop("Tool failed"),
    "never_saved": gettext_noop("Never saved"),
    "overlapping_turns": gettext_noop("Overlapping turns"),
    "tools_not_captured": gettext_noop("Tools not captured"),
    "summary_failed": gettext_noop("Summary failed"),
    "summary_ungrounded": gettext_noop("Ungrounded summary"),
    "needed_but_left_out": gettext_noop("Needed but left out"),
}

# What a code means, for a group of findings.
MEANINGS = {
    "unbacked_claim": gettext_noop("The agent said that something was done, and no successful call did it."),
    "repeated_side_effect": gettext_noop("An action that had already succeeded ran again with the same input."),
    "stale_id": gettext_noop("The agent used an id that a fresher result had replaced."),
    "unknown_id": gettext_noop("The agent used an id that nobody gave it."),
    "tool_failed": gettext_noop("A tool returned an error or refused the request."),
    "never_saved": gettext_noop("A turn loaded its memory and was never saved."),
    "overlapping_turns": gettext_noop("A turn started before the one ahead of it had finished."),
    "tools_not_captured": gettext_noop("The workflow does not send its tool calls to memory."),
    "summary_failed": gettext_noop("The summary model gave nothing usable."),
    "summary_ungrounded": gettext_noop("The summary model stated an id that it had not been given."),
    "needed_but_left_out": gettext_noop("The agent fetched again what memory held but had not sent."),
}

# By code, or by code and the `variant` in a finding's details.
_MESSAGES = {
    "unbacked_claim": gettext_noop("The reply says “%(claim)s”, but no successful tool call did that."),
    "unbacked_claim.error": gettext_noop("The reply says “%(claim)s”, but %(tool)s failed."),
    "unbacked_claim.pending": gettext_noop(
        "The reply says “%(claim)s”, but %(tool)s only gave a preview or is waiting for confirmation."
    ),
    "repeated_side_effect": gettext_noop(
        "%(tool)s had succeeded in turn %(otherTurn)s and ran again with the same input."
    ),
    "repeated_side_effect.same_turn": gettext_noop("%(tool)s succeeded and ran again with the same input in one turn."),
    "stale_id": gettext_noop(
        "%(tool)s used %(key)s %(value)s, from %(oldTool)s in turn %(oldTurn)s. "
        "In turn %(newTurn)s, %(newTool)s had returned %(newValue)s."
    ),
    "unknown_id": gettext_noop(
        "%(tool)s used %(key)s %(value)s, which appears nowhere earlier in this thread. Tools had offered %(offered)s."
    ),
    "tool_failed": gettext_noop("%(tool)s failed: %(error)s"),
    "tool_failed.recovered": gettext_noop("%(tool)s failed, then worked later in the turn. The error was: %(error)s"),
    "never_saved": gettext_noop(
        "This turn was loaded, but no save came within 15 minutes. Its reply and any actions are missing from memory."
    ),
    "overlapping_turns": gettext_noop(
        "This turn was loaded before turn %(otherTurn)s was saved, so the agent did not see that turn's reply or calls."
    ),
    "tools_not_captured": gettext_noop(
        "The save had no field for tool calls, so memory cannot tell what the agent did in this turn."
    ),
    "summary_failed": gettext_noop("The summary model gave nothing usable: %(error)s"),
    "summary_ungrounded": gettext_noop("The summary model stated %(values)s, which it had not been given."),
    "needed_but_left_out": gettext_noop(
        "%(tool)s fetched the same result as in turn %(otherTurn)s. Memory held it, but had not sent it whole."
    ),
}

FIXES = {
    "unbacked_claim": gettext_noop(
        "Check whether the customer is waiting for something that never happened. In the system message, tell the "
        "agent to say that an action is done only after its tool has succeeded."
    ),
    "repeated_side_effect": gettext_noop(
        "Check for a double booking, charge or message. Tell the agent to read actionLedger before it acts, and have "
        "the tool refuse a duplicate."
    ),
    "stale_id": gettext_noop(
        "Update the source that gave the old id, or correct the fact in this thread. Tell the agent to take ids from "
        "canonicalFacts."
    ),
    "unknown_id": gettext_noop(
        "The agent may have made this id up. Say in the tool's description that the id must come from an earlier "
        "result, and check that the right one was in the context."
    ),
    "tool_failed": gettext_noop(
        "Open the call to see its input and the error. If the input is wrong, make the tool's description clearer; "
        "if not, check the service behind the tool."
    ),
    "never_saved": gettext_noop(
        "Open this run in n8n: the agent probably failed, or a branch skipped the save. Set the Agent's On Error to "
        "Continue, so that failed turns are saved too."
    ),
    "overlapping_turns": gettext_noop(
        "This happens when someone sends several messages in a row. Wait a few seconds and join them before the "
        "agent runs."
    ),
    "tools_not_captured": gettext_noop(
        "Turn on Return Intermediate Steps in the Agent's options and send intermediateSteps with the save. For an "
        "agent with no tools, send an empty list."
    ),
    "summary_failed": gettext_noop("Check the summary model's address, name and key in the settings."),
    "summary_ungrounded": gettext_noop("If this happens often, choose a stronger summary model."),
    "needed_but_left_out": gettext_noop(
        "Raise maxChars or choose a larger preset. Replay this turn to see which budget would have kept the result."
    ),
    "needed_but_left_out.window": gettext_noop("Raise lastTools, so that older results stay in the context."),
    "needed_but_left_out.expired": gettext_noop("Raise toolTtlSeconds, if this tool's results stay true for longer."),
    "needed_but_left_out.disabled": gettext_noop("Turn the toolEvidence block on."),
}


def finding(code: str, tool: str, details: JsonObject, *evidence: JsonObject) -> Finding:
    return Finding(code, SEVERITY[code], tool, {key: value for key, value in details.items() if value != ""}, evidence)


def at_call(call: PastCall, role: str, **more: Json) -> JsonObject:
    """Evidence that points at a call. `role` says what part it played."""
    return {"turn": call.turn, "role": role, "tool": call.name, "position": call.position, **more}


def describe(fault: Finding, translate: Callable[[str], str] = str) -> tuple[str, str]:
    """What happened, and how to fix it."""
    variant = f"{fault.code}.{fault.details.get('variant')}"
    words = defaultdict(lambda: "?", {key: _as_words(value) for key, value in fault.details.items()}, tool=fault.tool)
    message = translate(_MESSAGES.get(variant) or _MESSAGES[fault.code])
    return message % words, translate(FIXES.get(variant) or FIXES[fault.code])


def _as_words(value: Json) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
