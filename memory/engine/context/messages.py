"""Turns as they are sent: in the order said, under the time at which each run of them began."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from memory.engine.context.block import shortenable
from memory.engine.context.budget import BACKGROUND, RELIED_ON, WHOLE, Part
from memory.engine.context.clock import silence
from memory.engine.context.excerpts import AMOUNT
from memory.engine.context.focus import Focus
from memory.engine.context.ids import place_of_words
from memory.engine.context.scene import Scene
from memory.engine.snapshot import Message, PastTurn
from memory.engine.values import compact

# So much of a customer's message is relied on. A longer one gives way to other messages, but not to results.
FIRST_CHARS = 500
GIST_CHARS = 200
_STAMP_EVERY = timedelta(minutes=30)


def message_parts(
    scene: Scene, block: Part, turns: Sequence[PastTurn], before: PastTurn | None = None
) -> Iterator[tuple[int, PastTurn, Message, Part]]:
    """`turns` are newest first, and `before` is the one before them. Each message comes with its turn's index."""
    stamped: datetime | None = None
    for age, turn in reversed(list(enumerate(turns))):
        day = turn.at.astimezone(scene.clock.zone).date()
        if stamped is None or turn.at - stamped >= _STAMP_EVERY or day != stamped.date():
            stamped = turn.at.astimezone(scene.clock.zone)
            gap = silence(turn.at - before.at) if before else ""
            stamp = {"at": scene.clock.stamp(turn.at)} | ({"afterSilenceOf": gap} if gap else {})
            run = Part(block, (turn.at, turn.turn), compact(stamp)[:-1] + ",", "}", "},{")
        before, spoken = turn, set[str]()
        opening = f'"turn":{turn.turn},' + ("" if turn.state == "saved" else f'"state":"{turn.state}",')
        for at, message in enumerate(turn.memo.messages):
            # One object holds one exchange. A turn in which someone speaks twice takes several.
            if not at or message.role in spoken:
                exchange, spoken = Part(run, (-age, at), opening), set()
            spoken.add(message.role)
            part = shortenable(exchange, at, message.role, message.text, scene.focus.terms)
            part.replaces = place_of_words(turn.turn, message.role)
            yield age, turn, message, part


def worth_of_words(message: Message, age: int) -> list[tuple[float, int]]:
    """The steps by which a customer's or an attendant's message is sent, `age` turns back."""
    # "ok" and "obg" are worth less than a choice or an address.
    says_little = len(message.text) < 12 and not any(map(str.isdigit, message.text))
    first = RELIED_ON + (0 if says_little else 0.35 + 0.15 * min(len(message.text) / 200, 1)) * 0.99**age
    return [(first, FIRST_CHARS), (BACKGROUND + 0.9 + 0.09 * 0.9**age, 3_000), (BACKGROUND + 0.5 * 0.9**age, WHOLE)]


def worth_of_reply(message: Message, age: int, focus: Focus) -> list[tuple[float, int]]:
    """The steps up to a reply's gist. A price that it quoted is a promise, and may be written nowhere else."""
    if not AMOUNT.search(message.text):
        return [(BACKGROUND + 0.65 * 0.95**age, GIST_CHARS)]
    quoted = RELIED_ON + 0.45 * 0.99**age if focus.is_about_money else BACKGROUND + 0.9 * 0.99**age
    return [(quoted, 140), (BACKGROUND + 0.8 * 0.99**age, GIST_CHARS)]
