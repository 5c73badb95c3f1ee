from memory.engine.context.block import FIELDS, Block, Offers
from memory.engine.context.budget import Part
from memory.engine.context.scene import Scene
from memory.engine.values import gettext_noop


def build(scene: Scene, block: Part) -> Offers:
    """It offers nothing: the cuts are known only after the budget is filled, and `build_context` counts them then."""
    return ()


BLOCK = Block("budget", gettext_noop("How many items were shortened or left out to fit the size limit."), FIELDS, build)
