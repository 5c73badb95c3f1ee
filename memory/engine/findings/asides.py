"""Whether a value in a reply is about the action, or only beside it."""

import re

from memory.engine.findings.amounts import is_worked_out
from memory.engine.findings.claims import sentences
from memory.engine.findings.review import History, Turn
from memory.engine.languages import says
from memory.engine.typed import Value

_SPAN = re.compile(r"(?:\d ?h\w{0,2}|:\d\d|[ap]m)\W{0,2} ?(?:[-–]|as|a|e|to|and) ?\W{0,2}$")


def is_an_aside(value: Value, turn: Turn) -> bool:
    """A deadline, the end of a span, an offer in a question, or just "today"."""
    before = turn.plain_reply[max(value.start - 14, 0) : value.start]
    is_today = value.readings == (turn.at.date(),) and not any(map(str.isdigit, value.text))
    is_deadline = says("talk.bound", before) and (value.kind == "day" or (value.kind == "hour" and not turn.done))
    return (
        is_today
        or is_deadline
        or bool(value.kind == "hour" and _SPAN.search(before))
        or sentence_around(value, turn).endswith("?")
    )


def is_another_amount(value: Value, turn: Turn, history: History) -> bool:
    """The change, a fee, or a new total that the action's own amount is only a part of."""
    near = words_near(value, turn)
    is_a_total = says("talk.total", near) and not any(
        says("keys.total", v.key) for call in turn.done for v in call.values
    )
    return says("talk.side_amount", near) or (is_a_total and is_worked_out(value, turn, history, is_a_total=True))


def words_near(value: Value, turn: Turn) -> str:
    return turn.plain_reply[max(value.start - 24, 0) : value.start + len(value.text) + 14]


def sentence_around(value: Value, turn: Turn) -> str:
    return next((found[0].strip() for found in sentences(turn.reply) if found.end() > value.start), value.text)
