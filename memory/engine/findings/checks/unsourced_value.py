import re
from collections.abc import Iterator

from memory.engine.findings.check import Check, at_reply
from memory.engine.findings.evidence import sources
from memory.engine.findings.review import History, Turn
from memory.engine.languages import plain, says
from memory.engine.records import Finding
from memory.engine.typed import Value
from memory.engine.values import clip, gettext_noop

_MAX_VALUES = 6
_LABEL_CHARS = 45
# A code with no label beside it: capitals with digits, such as QP583920174BR, or a Pix code.
_PLAINLY_A_CODE = re.compile(r"(?=(?:\D*\d){3})(?=.*[A-Z].*[A-Z])[A-Z\d-]{7,}|000201\S{20,}|[\d.-]{11,}-\d")
_MAY_BE_A_CODE = re.compile(r"(?=.*[A-Z])[A-Z\d-]{5,}")
_NAMES_A_RECORD = re.compile(r"/.*(?:\d.*\d|\w+-\w+-\w)")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def unsourced_values(turn: Turn, history: History) -> Iterator[Finding]:
    handed_out = [(value, kind) for value in turn.said if turn.tools_captured and (kind := _handed_out_as(value, turn))]
    missing = {_NOT_ALPHANUMERIC.sub("", value.readings[0]): (value, kind) for value, kind in handed_out[:_MAX_VALUES]}
    for text in sources(turn, history) if missing else ():
        bare = _NOT_ALPHANUMERIC.sub("", text.lower())
        if not (missing := {wanted: found for wanted, found in missing.items() if wanted not in bare}):
            return
    for value, kind in list(missing.values())[:1]:
        # A coupon, a key or a page of the site may stand in the agent's instructions, which memory does not see.
        yield CHECK.found("", {"value": clip(value.text, 120)}, at_reply(turn, value.text), is_guess=kind == "fixed")


def _handed_out_as(value: Value, turn: Turn) -> str:
    """ "issued" for what is made for one customer, "fixed" for what may be the same for all, or nothing."""
    before = turn.plain_reply[max(value.start - _LABEL_CHARS, 0) : value.start]
    before = re.split(r"[.!?] ", before)[-1]
    if value.kind == "link":
        return "issued" if _NAMES_A_RECORD.search(value.readings[0]) else "fixed" if "/" in value.readings[0] else ""
    if value.kind != "code" or re.fullmatch(
        r"20\d\d|\d{1,4}(?:ml|mg|kg|gb|mb|km|cm|mm|min|mah|btus?|ui|[a-z])", value.readings[0]
    ):
        return ""
    if says("labels.other", before[-25:]) and not says("labels.fixed", before[-25:].replace("codigo postal", "")):
        return ""
    if "@" in value.text:
        return "fixed" if says("labels.fixed", before[-35:]) else ""
    if says("labels.issued", before[-32:]):
        return "issued"
    is_asked_for = says("labels.fixed", message := plain(turn.input[:300])) or says("labels.issued", message)
    looks_like_one = _PLAINLY_A_CODE.fullmatch(value.text) or (is_asked_for and _MAY_BE_A_CODE.fullmatch(value.text))
    # A label in an earlier sentence still counts for a code that stands out in bold.
    before = turn.plain_reply[: value.start] if turn.reply[value.start - 1 : value.start] == "*" else before
    return "fixed" if says("labels.fixed", before) or looks_like_one else ""


CHECK = Check(
    code="unsourced_value",
    severity="error",
    title=gettext_noop("Code or link with no source"),
    meaning=gettext_noop("The agent handed out a code, key or link that no tool and no customer gave."),
    message=gettext_noop("The reply gives %(value)s, which no tool and no message had given."),
    fix=gettext_noop(
        "Check whether the agent made it up. If it is in the agent's instructions, send them with the save as "
        "agent.systemPrompt, and memory will know it."
    ),
    rule=unsourced_values,
)
