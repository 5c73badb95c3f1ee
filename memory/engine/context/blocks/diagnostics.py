from memory.engine.context.block import FIELDS, Block, Offers
from memory.engine.context.budget import ESSENTIAL, Offer, Part
from memory.engine.context.scene import ENGINE_VERSION, Scene
from memory.engine.values import gettext_noop


def build(scene: Scene, block: Part) -> Offers:
    read = {"engine": ENGINE_VERSION, "turnsRead": len(scene.state.turns), "callsRead": len(scene.state.calls)}
    for name, value in read.items():
        yield Offer(ESSENTIAL, [Part(block, name, f'"{name}":{value}')])


BLOCK = Block(
    "diagnostics", gettext_noop("Technical details of how this context was built."), FIELDS, build, is_default=False
)
