from datetime import timedelta

from memory.engine.context.block import FIELDS, Block, Offers, field
from memory.engine.context.budget import BACKGROUND, RELIED_ON, Part
from memory.engine.context.scene import Scene
from memory.engine.snapshot import CARRIED, PastCall
from memory.engine.values import gettext_noop

_MAX_TOOLS = 20
_TIMES_HOLD_FOR = timedelta(minutes=15)


def build(scene: Scene, block: Part) -> Offers:
    reads = [call for call in scene.results if call.kind == "read"]
    if scene.state.intent in ("recall", "status", "no_tools"):
        calls = [call for call in reversed(scene.state.calls) if call.status == "success" and call.turn != CARRIED]
        changing = {call.name for call in calls if call.kind == "read" and _may_have_changed(call, scene)}
        names = [name for name in dict.fromkeys([call.name for call in calls]) if name not in changing]
        yield from field(block, RELIED_ON + 0.8, "doNotRepeatTools", names[:_MAX_TOOLS])
    if "toolEvidence" in scene.settings.blocks:
        turns = {call.turn for call in reads if call.status == "success"}
        turns -= {call.turn for call in reads if _may_have_changed(call, scene)}
        yield from field(block, BACKGROUND, "reusableTurns", sorted(turns))


def _may_have_changed(call: PastCall, scene: Scene) -> bool:
    """A state may change at any moment, and free times soon or with any action."""
    if call.memo.tells == "state" or call.place in scene.state.outdated:
        return True
    return call.memo.tells == "times" and scene.clock.now - call.at > _TIMES_HOLD_FOR


BLOCK = Block(
    "toolReuseGuard", gettext_noop("Results that the agent can reuse without calling the tool again."), FIELDS, build
)
