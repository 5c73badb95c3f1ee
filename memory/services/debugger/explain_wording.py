"""The debugger's explanations, in the reader's language."""

from django.utils.translation import gettext, gettext_noop

from memory.engine.values import JsonObject

_VERDICTS = {
    "sent": gettext_noop("The agent was sent this, in %(blocks)s."),
    "sent_stale": gettext_noop("The agent was sent this, in %(blocks)s, but %(new)s had replaced it."),
    "no_load": gettext_noop("This turn had no load, so the agent was sent no memory at all."),
    "never_stored": gettext_noop("Memory did not have this: no earlier message or tool call of this thread holds it."),
    "input": gettext_noop("Memory did not have this yet. It came in this turn's own message."),
    "later": gettext_noop("Memory did not have this yet. It was first saved after this context was sent."),
    "window": gettext_noop("Memory had this, but it was older than the recent turns and tool calls that are sent."),
    "too_old": gettext_noop("Memory had this, but further back than any setting reaches. Pin it to keep it."),
    "budget": gettext_noop("Memory had this, but it did not fit in the size limit."),
    "capped": gettext_noop("Memory had this, in a part of a very long or binary value that is never sent."),
    "expired": gettext_noop("Memory had this, but the tool result that held it had expired."),
    "disabled": gettext_noop("Memory had this, but the block that would hold it was switched off."),
    "superseded": gettext_noop("A newer result of the same call had replaced the one that held this."),
    "replaced": gettext_noop("%(new)s had replaced this value."),
    "edited": gettext_noop("An operator had corrected the message that held this."),
    "forgotten": gettext_noop("An operator had told memory to forget this."),
    "reset": gettext_noop("An operator had reset the thread since this was said."),
    "closed": gettext_noop("This belongs to a conversation that had been closed."),
}
_THINGS = {
    "messages": gettext_noop("Messages"),
    "message": gettext_noop("A message"),
    "result": gettext_noop("Tool result"),
    "action": gettext_noop("Action"),
    "ids": gettext_noop("Ids"),
    "id": gettext_noop("Id"),
    "fact": gettext_noop("A fact"),
    "field": gettext_noop("Profile field"),
    "count": gettext_noop("Number of earlier conversations"),
    "pin": gettext_noop("Pinned item"),
    "highlight": gettext_noop("Related older message"),
    "note": gettext_noop("Reference note"),
    "summary": gettext_noop("Summary"),
}
_WHY = {
    "budget": gettext_noop("Did not fit in %(maxChars)s characters."),
    "shortened": gettext_noop("Shortened to fit in %(maxChars)s characters."),
    "window": gettext_noop("A reply older than the last %(lastTurns)s turns is sent only as its gist."),
    "tool_window": gettext_noop("Older than the last %(lastTools)s tool calls."),
    "expired": gettext_noop("Older than %(toolTtlSeconds)s seconds, when tool results expire."),
    "superseded": gettext_noop("Replaced by a newer value."),
    "repeat": gettext_noop("The turns that it covers were sent in full."),
    "forgotten": gettext_noop("Forgotten by an operator."),
    "closed": gettext_noop("Part of a closed conversation."),
    "disabled": gettext_noop("Its block is switched off."),
}


def verdict(case: str, blocks: list[str], replaced_by: JsonObject | None) -> str:
    return gettext(_VERDICTS[case]) % {"blocks": ", ".join(blocks), "new": replaced_by and replaced_by["value"]}


def fix(changes: JsonObject) -> str:
    parts = [f"{name} = {value}" for name, value in changes.items() if name != "blocks"]
    parts += [gettext("%(block)s switched on") % {"block": block} for block in changes.get("blocks", ())]
    return gettext("It would have been sent with %(changes)s.") % {"changes": ", ".join(parts)}


def label(cut: JsonObject) -> str:
    thing, _, name = cut["what"].partition(" ")
    return f"{gettext(_THINGS[thing])} {name}".strip() if thing in _THINGS else f"{cut['block']}.{cut['what']}"


def why(cut: JsonObject, manifest: JsonObject) -> str:
    case = cut["reason"]
    if case == "budget" and cut["shortened"]:
        case = "shortened"
    elif case == "window" and cut["block"] != "conversationFrame":
        case = "tool_window"
    elif case == "superseded" and cut["block"] == "activeSummary":
        case = "repeat"
    return gettext(_WHY[case]) % manifest
