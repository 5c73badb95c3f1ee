import re

from memory.engine.context.block import LIST, Block, Offers, shortenable
from memory.engine.context.budget import BACKGROUND, Offer, Omission, Part, Subject
from memory.engine.context.excerpts import shorten_text
from memory.engine.context.scene import Scene
from memory.engine.context.shortening import says_nothing
from memory.engine.values import gettext_noop

_BULLET = re.compile(r"^[-*•]\s+")
_SHORT_CONVERSATION = 1_000


def build(scene: Scene, block: Part) -> Offers:
    summary, room = scene.snapshot.summary, scene.settings.active_summary_chars
    if summary is None:
        return
    # An extractive summary only quotes, so it adds little to the turns themselves.
    worth = BACKGROUND + (0.1 if summary.source == "extractive" else 0.88)
    said = sum([len(message.text) for turn in scene.spoken for message in turn.memo.messages])
    if summary.source == "extractive" and len(scene.spoken) <= scene.settings.last_turns and said > _SHORT_CONVERSATION:
        yield Omission(BLOCK.name, "summary", "superseded")
        return
    for at, line in enumerate(filter(None, map(str.strip, summary.text.splitlines()))):
        bullet = shorten_text(whole := _BULLET.sub("", line), room)
        if not says_nothing(bullet):
            # The first thousand characters come early, and the rest after the newest results.
            is_early = scene.settings.active_summary_chars - room < 1_000
            yield Offer(worth if is_early else worth / 2, [shortenable(block, at, None, bullet)], Subject("summary"))
        if bullet != whole:
            yield Omission(BLOCK.name, "summary", "budget", shortened=at > 0 or not says_nothing(bullet))
            return
        room -= len(bullet) + 1


BLOCK = Block("activeSummary", gettext_noop("A short summary of the conversation so far."), LIST, build)
