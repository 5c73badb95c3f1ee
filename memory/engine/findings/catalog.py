"""The list of findings. The API, the filters and the pages all follow from it."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date
from importlib import import_module
from itertools import islice

from memory.engine.context.clock import WEEKDAYS
from memory.engine.findings.check import Check
from memory.engine.findings.review import History, Turn
from memory.engine.records import Finding
from memory.engine.values import Json, JsonObject, gettext_noop

# The files of `checks/`, gravest first. A turn's findings come in this order.
_FILES = (
    "handed_off",
    "unanswered",
    "agent_failed",
    "unbacked_claim",
    "mismatched_value",
    "unsourced_value",
    "missed_handoff",
    "repeated_side_effect",
    "stale_id",
    "unknown_id",
    "rule_broken",
    "marked_faulty",
    "other_fault",
    "asked_again",
    "repeated_reply",
    "tool_failed",
    "never_saved",
    "overlapping_turns",
    "tools_not_captured",
    "summary_failed",
    "summary_ungrounded",
    "needed_but_left_out",
)
CHECKS: dict[str, Check] = {
    check.code: check for check in (import_module(f"{__package__}.checks.{name}").CHECK for name in _FILES)
}
SEVERITY = {code: check.severity for code, check in CHECKS.items()}
TITLES = {code: check.title for code, check in CHECKS.items()}
MEANINGS = {code: check.meaning for code, check in CHECKS.items()}
FIXES = {code: check.fix for code, check in CHECKS.items()}
MAX_PER_RULE = 20
# Translators: a day, in the notation of strftime.
_DAY_FORMAT = gettext_noop("%Y-%m-%d")


def detect(turn: Turn, history: History) -> list[Finding]:
    rules = (check.rule for check in CHECKS.values() if check.rule)
    return [fault for rule in rules for fault in islice(rule(turn, history), MAX_PER_RULE)]


def finding(code: str, tool: str, details: JsonObject, *evidence: JsonObject) -> Finding:
    return CHECKS[code].found(tool, details, *evidence)


def describe(fault: Finding, translate: Callable[[str], str] = str) -> tuple[str, str]:
    """What happened, and how to fix it."""
    check, variant = CHECKS[fault.code], fault.details.get("variant", "")
    details = {key: _as_words(value, translate) for key, value in fault.details.items()}
    words = defaultdict(lambda: "?", details, tool=fault.tool)
    return translate(check.messages.get(variant, check.message)) % words, translate(check.fixes.get(variant, check.fix))


def _as_words(value: Json, translate: Callable[[str], str]) -> str:
    if isinstance(value, dict):
        day = date.fromisoformat(value["day"])
        return f"{translate(WEEKDAYS[day.weekday()])} {day.strftime(translate(_DAY_FORMAT))}"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
