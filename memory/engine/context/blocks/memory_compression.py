from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from memory.engine.context.block import LIST, Block, Offers, steps
from memory.engine.context.blocks.recent_highlights import shown_highlights
from memory.engine.context.budget import BACKGROUND, Offer, Omission, Part, Subject
from memory.engine.context.corrections import corrected
from memory.engine.context.messages import GIST_CHARS, message_parts, worth_of_reply, worth_of_words
from memory.engine.context.scene import Scene
from memory.engine.snapshot import EXTRA_TURNS, PastTurn, TurnMemo
from memory.engine.values import gettext_noop

_PAGE = 40


def build(scene: Scene, block: Part) -> Offers:
    first = scene.settings.last_turns
    # Past these, the turns that were read are only those that hold ids.
    last = first + EXTRA_TURNS + sum([turn.state in ("unsaved", "refused") for turn in scene.spoken])
    highlighted = {(found.turn, found.text) for found in shown_highlights(scene)}
    for index, turn, message, part in message_parts(scene, block, scene.spoken[first:last]):
        subject, age = Subject("messages", turn.turn), first + index
        if (turn.turn, message.text) in highlighted:
            continue
        if message.role != "assistant":
            yield from steps(part, subject, *worth_of_words(message, age))
            continue
        yield from steps(part, subject, *worth_of_reply(message, age, scene.focus))
        if len(part.text) > GIST_CHARS:
            yield Omission("conversationFrame", "messages", "window", turn.turn)
    if scene.spoken[last:] or scene.snapshot.older_turns:
        yield Offer(BACKGROUND + 0.4, _oldest_words(scene, block, last, highlighted), Subject("messages"))


def _oldest_words(scene: Scene, block: Part, last: int, highlighted: set[tuple[int, str]]) -> Iterator[Part]:
    """What the customer said further back, each thing once. It is read only if there is room for it."""
    numbers = {turn.turn for turn in scene.spoken[:last]}
    said = {text for _, text in highlighted}
    older = chain(scene.snapshot.older_turns, scene.spoken[last:])
    while page := tuple(islice(older, _PAGE)):
        turns = []
        for turn in corrected(replace(scene.uncorrected, turns=page, calls=())).turns:
            new = [m for m in turn.memo.messages if m.role != "assistant" and m.text not in said]
            said.update([message.text for message in new])
            if new and turn.turn not in numbers:
                turns.append(PastTurn(turn.turn, turn.at, "saved", TurnMemo(tuple(new))))
            numbers.add(turn.turn)
        yield from reversed([part for *_, part in message_parts(scene, block, turns)])


BLOCK = Block(
    "memoryCompression",
    gettext_noop("What the customer said in older turns, with the gist of each reply."),
    LIST,
    build,
)
