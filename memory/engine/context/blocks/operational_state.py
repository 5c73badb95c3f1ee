from memory.engine.context.block import FIELDS, Block, Offers, field
from memory.engine.context.budget import BACKGROUND, Part
from memory.engine.context.scene import Scene
from memory.engine.snapshot import CARRIED
from memory.engine.values import gettext_noop

_MAX_TOOLS = 20


def build(scene: Scene, block: Part) -> Offers:
    latest = {call.name: call.status for call in scene.state.calls if call.turn != CARRIED}
    for status in sorted(set(latest.values())):
        yield from field(block, BACKGROUND, status, [name for name in latest if latest[name] == status][-_MAX_TOOLS:])


BLOCK = Block("operationalState", gettext_noop("How the latest call of each tool ended."), FIELDS, build)
