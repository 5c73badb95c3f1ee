from memory.engine.context.block import VALUE, Block, Offers
from memory.engine.context.budget import ESSENTIAL, Offer, Part, Subject
from memory.engine.context.scene import Scene
from memory.engine.values import gettext_noop


def build(scene: Scene, block: Part) -> Offers:
    if count := scene.snapshot.outside.previous_conversations:
        yield Offer(ESSENTIAL, [Part(block, 0, str(count))], Subject("count"))


BLOCK = Block(
    "previousConversations", gettext_noop("How many earlier conversations this contact has had."), VALUE, build
)
