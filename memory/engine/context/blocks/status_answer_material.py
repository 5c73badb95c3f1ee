from collections import Counter

from memory.engine.context.block import FIELDS, Block, Offers, field
from memory.engine.context.budget import RELIED_ON, Part
from memory.engine.context.scene import Scene
from memory.engine.snapshot import CARRIED
from memory.engine.values import gettext_noop

_MAX_TOOLS = 20


def build(scene: Scene, block: Part) -> Offers:
    if scene.state.intent != "status":
        return
    calls = [call for call in reversed(scene.state.calls) if call.turn != CARRIED]
    yield from field(block, RELIED_ON + 0.8, "calls", "" if calls else "none recorded")
    for at, name in enumerate(list(dict.fromkeys([call.name for call in calls]))[:_MAX_TOOLS]):
        own = [call for call in calls if call.name == name]
        counts = {"calls": len(own), **Counter[str](call.status for call in own), "last": scene.clock.stamp(own[0].at)}
        yield from field(block, RELIED_ON + 0.8 * 0.7**at, name, counts)


BLOCK = Block(
    "statusAnswerMaterial",
    gettext_noop("Counts and times of tool calls, sent when the user asks what was done."),
    FIELDS,
    build,
)
