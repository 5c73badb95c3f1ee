from memory.engine.context.block import LIST, Block, Offers, steps
from memory.engine.context.budget import BACKGROUND, ESSENTIAL, RELIED_ON, WHOLE, Part, Subject
from memory.engine.context.messages import message_parts, worth_of_reply, worth_of_words
from memory.engine.context.scene import Scene
from memory.engine.values import gettext_noop

_LEAST_CHARS = 120


def build(scene: Scene, block: Part) -> Offers:
    count = scene.settings.last_turns
    turns = scene.spoken[:count]
    # The latest exchange reaches back over any turns that got no reply.
    latest = next((age for age, turn in enumerate(turns[:3]) if turn.memo.messages[-1].role != "user"), 0)
    for age, turn, message, part in message_parts(scene, block, turns, next(iter(scene.spoken[count:]), None)):
        ladder = [(ESSENTIAL + 0.6, _LEAST_CHARS)] if age <= latest else []
        if message.role != "assistant":
            ladder += [(RELIED_ON + 0.9, 300)] * (age <= latest) + worth_of_words(message, age)
        elif age <= latest:
            ladder += [(RELIED_ON + 0.3, 250), (BACKGROUND + 0.6, 1_000), (BACKGROUND + 0.4, WHOLE)]
        else:
            ladder += [*worth_of_reply(message, age, scene.focus), (BACKGROUND + 0.35 * 0.9**age, WHOLE)]
        yield from steps(part, Subject("messages", turn.turn), *ladder)


BLOCK = Block("conversationFrame", gettext_noop("The most recent messages."), LIST, build)
