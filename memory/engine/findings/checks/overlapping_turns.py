from collections.abc import Iterator

from memory.engine.findings.check import Check, at_turn
from memory.engine.findings.review import History, Turn
from memory.engine.records import Finding
from memory.engine.values import gettext_noop


def overlaps(turn: Turn, history: History) -> Iterator[Finding]:
    if turn.overlaps_turn is not None:
        yield CHECK.found("", {"otherTurn": turn.overlaps_turn}, at_turn(turn.overlaps_turn, "earlier"))


CHECK = Check(
    code="overlapping_turns",
    severity="warning",
    title=gettext_noop("Overlapping turns"),
    meaning=gettext_noop("A turn started before the one ahead of it had finished."),
    message=gettext_noop(
        "This turn was loaded before turn %(otherTurn)s was saved, so the agent did not see that turn's reply or calls."
    ),
    fix=gettext_noop(
        "This happens when someone sends several messages in a row. Wait a few seconds and join them before the "
        "agent runs."
    ),
    rule=overlaps,
)
