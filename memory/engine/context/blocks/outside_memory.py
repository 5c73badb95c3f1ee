from memory.engine.context.block import LIST, Block, Offers
from memory.engine.context.budget import BACKGROUND, Offer, Part, Subject
from memory.engine.context.clock import silence
from memory.engine.context.scene import Scene
from memory.engine.values import compact, gettext_noop


def build(scene: Scene, block: Part) -> Offers:
    for at, memory in enumerate(scene.snapshot.outside.remembered):
        age = silence(scene.clock.now - memory.at) or "under an hour" if memory.at else "unknown"
        part = Part(block, at, compact({"source": "mem0", "age": age, "text": memory.text}))
        yield Offer(BACKGROUND + 0.95 * 0.97**at, [part], Subject("note", position=at))


BLOCK = Block(
    "outsideMemory",
    gettext_noop("What Mem0 remembers of the customer, if the project is connected to one."),
    LIST,
    build,
)
