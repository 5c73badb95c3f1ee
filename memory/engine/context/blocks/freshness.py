from memory.engine.context.block import FIELDS, Block, Offers, field
from memory.engine.context.budget import BACKGROUND, ESSENTIAL, Part
from memory.engine.context.clock import silence
from memory.engine.context.scene import Scene
from memory.engine.values import gettext_noop


def build(scene: Scene, block: Part) -> Offers:
    yield from field(block, ESSENTIAL + 0.99, "now", scene.clock.full())
    if scene.spoken:
        yield from field(block, ESSENTIAL, "sinceLastMessage", silence(scene.clock.now - scene.spoken[0].at))
    outdated: dict[str, list[int]] = {}
    for call in reversed(scene.results):
        if call.place in scene.state.outdated and call.turn not in outdated.setdefault(call.name, []):
            outdated[call.name].append(call.turn)
    # It comes just before the first result that it could warn of.
    yield from field(block, BACKGROUND + 0.6, "outdatedInTurns", outdated)
    yield from field(block, BACKGROUND, "expiredResults", [*scene.unusable.values()].count("expired"))


BLOCK = Block(
    "freshness",
    gettext_noop("The local date and time, how long the customer was silent, and which results are too old to trust."),
    FIELDS,
    build,
)
