from memory.engine.context.block import FIELDS, Block, Offers, field
from memory.engine.context.blocks.working_memory import warning
from memory.engine.context.budget import BACKGROUND, RELIED_ON, Part
from memory.engine.context.scene import Scene
from memory.engine.values import gettext_noop


def build(scene: Scene, block: Part) -> Offers:
    if "workingMemory" not in scene.settings.blocks:
        # It is said even when its usual block is off: an agent that does not know may charge twice.
        yield from warning(scene, block)
    if saved := [turn for turn in scene.state.turns[-10:] if turn.state == "saved"]:
        # The agent made no calls in a turn that an attendant answered.
        blind = [t.turn for t in saved if not t.tools_captured and any(m.role == "assistant" for m in t.memo.messages)]
        yield from field(block, RELIED_ON, "notCapturedInTurns", blind)
        yield from field(block, BACKGROUND, "captured", "no" if saved[-1].turn in blind else "yes")


BLOCK = Block("toolCapture", gettext_noop("Whether the agent's tool calls are reaching memory."), FIELDS, build)
