"""The dashboard's words and marks for the values that the API gives in English."""

from django.utils.translation import gettext, gettext_noop

from memory.engine.values import fold

# A tone, an icon and a name for each status of a call.
OUTCOMES = {
    "success": ("ok", "check", gettext_noop("succeeded")),
    "error": ("error", "cross", gettext_noop("failed")),
    "pending": ("warning", "clock", gettext_noop("awaits confirmation")),
    "unknown": ("warning", "question", gettext_noop("outcome unknown")),
}
INTENTS = {
    "general": gettext_noop("General talk"),
    "recall": gettext_noop("Asks about the past"),
    "status": gettext_noop("Asks what was done"),
    "may_need_tool": gettext_noop("May need a tool"),
    "no_tools": gettext_noop("Asks for no tools"),
}
# A name and a description for each preset. The recommended one is first.
PRESET_WORDS = {
    "productionBalanced": (
        gettext_noop("Smart memory (recommended)"),
        gettext_noop("Sends recent messages, the actions taken, the ids in use and recent tool results. Short "
                     "conversations use only the space that they need, and long ones are trimmed by what matters "
                     "least."),
    ),
    "productionNano": (gettext_noop("Nano"), gettext_noop("The last exchange, actions and ids. For small models.")),
    "productionEconomy": (gettext_noop("Economy"), gettext_noop("Adds the most useful parts of tool results.")),
    "productionFast": (gettext_noop("Fast"), gettext_noop("Room for several turns and most tool results.")),
    "diagnostic": (gettext_noop("Diagnostic"), gettext_noop("Cuts little. For tracking down a fault.")),
    "audit": (gettext_noop("Audit"), gettext_noop("The largest, and the most costly for each turn.")),
}  # fmt: skip
PROFILE_NAMES = {
    "name": gettext_noop("Name"),
    "email": gettext_noop("Email"),
    "phone": gettext_noop("Phone"),
    "company": gettext_noop("Company"),
    "address": gettext_noop("Street address"),
    "preferences": gettext_noop("Preferences"),
}
_TURN_STATES = {
    "failed": gettext_noop("The agent failed"),
    "refused": gettext_noop("Save refused"),
    "unsaved": gettext_noop("Never saved"),
}
_ORIGINS = {
    "user": gettext_noop("Customer"),
    "assistant": gettext_noop("Agent"),
    "attendant": gettext_noop("Attendant"),
    "output": gettext_noop("Result of"),
    "input": gettext_noop("Input to"),
    "document": gettext_noop("Document from"),
    "profile": gettext_noop("Profile"),
    "summary": gettext_noop("Summary"),
    "mem0": "Mem0",
    "knowledge": gettext_noop("Knowledge"),
    "operator": gettext_noop("Operator"),
}


def call_tone(status: str) -> str:
    return OUTCOMES[status][0]


def call_outcome(status: str) -> str:
    return gettext(OUTCOMES[status][2]) if status in OUTCOMES else status


def intent_name(intent: str) -> str:
    return gettext(INTENTS[intent]) if intent in INTENTS else intent


def profile_name(key: str) -> str:
    return gettext(PROFILE_NAMES[key]) if key in PROFILE_NAMES else key


def profile_key(typed: str) -> str:
    """The key that a name on the page stands for."""
    return next((key for key in PROFILE_NAMES if fold(typed) in (key, fold(profile_name(key)))), typed)


def turn_state(state: str) -> str:
    return gettext(_TURN_STATES.get(state, state))


def origin_name(origin: str) -> str:
    return gettext(_ORIGINS.get(origin, origin))


def export_formats() -> list[tuple[str, str]]:
    return [
        ("html", gettext("Report to read or print")),
        ("transcript", gettext("Only what was said")),
        ("csv", gettext("Spreadsheet")),
        ("json", gettext("Audit payload")),
        ("jsonl", gettext("Signed audit payload")),
    ]
