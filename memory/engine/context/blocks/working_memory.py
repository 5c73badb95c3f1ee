from memory.engine.context.block import FIELDS, Block, Offers, field
from memory.engine.context.budget import BACKGROUND, ESSENTIAL, Part
from memory.engine.context.excerpts import shorten_text
from memory.engine.context.scene import Scene
from memory.engine.context.state import brief, given_ids
from memory.engine.values import gettext_noop

_BROKEN = {
    "failed": "failed; its actions may have run",
    "refused": "was refused; its actions may have run",
    "unsaved": "was never saved; its actions may have run",
    "withheld": "its reply was not sent, so the customer has not been told of what its calls did",
}


def build(scene: Scene, block: Part) -> Offers:
    state = scene.state
    yield from warning(scene, block)
    yield from field(block, BACKGROUND + 0.3, "intent", state.intent if scene.snapshot.input.strip() else "")
    if error := state.last_error:
        yield from field(
            block, BACKGROUND + 0.9, "lastError", brief(error) | {"error": shorten_text(error.memo.error, 120)}
        )
    # Small talk has no task: one is named only when the latest turn's calls show it.
    latest = state.turns[-1].turn if state.turns else None
    active = dict.fromkeys(value for call in state.calls if call.turn == latest for value in given_ids(call))
    yield from field(block, BACKGROUND, "activeIds", list(active)[-3:])
    if state.awaiting and state.awaiting[-1].turn == latest:
        yield from field(block, BACKGROUND, "goal", f"{state.awaiting[-1].name} is pending")
        yield from field(block, BACKGROUND, "nextAction", "awaits confirmation")


def warning(scene: Scene, block: Part) -> Offers:
    turn = scene.state.broken_turn
    if note := scene.snapshot.outside.retry_note or (turn and _BROKEN[turn.state]):
        yield from field(block, ESSENTIAL + 0.95, "previousTurn", note)


BLOCK = Block(
    "workingMemory", gettext_noop("What kind of turn this is, the ids in play and the last error."), FIELDS, build
)
