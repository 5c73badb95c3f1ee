from collections.abc import Iterator

from memory.engine.findings.check import Check, at_reply, at_turn
from memory.engine.findings.review import History, Turn
from memory.engine.languages import plain, stems
from memory.engine.records import Finding
from memory.engine.values import gettext_noop

_READ_CHARS = 600
_LEAST_STEMS = 3
_ALIKE = 0.4
# Long replies on one subject share many words anyway, so past this many all of their words count.
_SHORT = 12


def repeated_replies(turn: Turn, history: History) -> Iterator[Finding]:
    now = stems(turn.plain_reply[:_READ_CHARS])
    if turn.done or turn.number < 3 or len(now) < _LEAST_STEMS:
        return
    earlier = history.turns()[-2:]
    before = [
        stems(plain(m.text[:_READ_CHARS])) for past in earlier for m in past.memo.messages if m.role == "assistant"
    ]
    if len(before) != 2:
        return
    # New figures, or words taken from the customer's message, show that the reply did answer it.
    news = now - before[0] - before[1]
    answers = len(news & stems(plain(turn.input[:_READ_CHARS]))) > 1 or any(
        value.text not in " ".join(m.text for past in earlier for m in past.memo.messages) for value in turn.said
    )
    pairs = ((now, before[0]), (now, before[1]), (before[0], before[1]))
    likeness = [
        len(one & other) / max(min(len(one), len(other)), _LEAST_STEMS, len(one | other) - _SHORT)
        for one, other in pairs
    ]
    if not answers and min(likeness) >= _ALIKE / 2 and sum(likeness) / 3 >= _ALIKE:
        yield CHECK.found(
            "", {"otherTurn": earlier[0].turn}, at_reply(turn, turn.reply), at_turn(earlier[0].turn, "given")
        )


CHECK = Check(
    code="repeated_reply",
    severity="warning",
    title=gettext_noop("Repeated reply"),
    meaning=gettext_noop("The agent gave much the same reply three times running."),
    message=gettext_noop("The agent has given much the same reply since turn %(otherTurn)s."),
    fix=gettext_noop(
        "Read what the customer wants. Tell the agent how to answer that, or to hand over when it cannot."
    ),
    rule=repeated_replies,
)
