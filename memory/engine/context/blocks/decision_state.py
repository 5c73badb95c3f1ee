from memory.engine.context.block import FIELDS, Block, Offers, field
from memory.engine.context.budget import RELIED_ON, Part
from memory.engine.context.scene import Scene
from memory.engine.context.state import brief
from memory.engine.values import compact, gettext_noop

_MAX_LISTED = 5


def build(scene: Scene, block: Part) -> Offers:
    awaiting = [brief(call) for call in scene.state.awaiting[-_MAX_LISTED:]]
    yield from field(block, RELIED_ON + 0.8, "awaitingConfirmation", awaiting)
    # An operator's word stands over a tool's, so that no value is both to be used and not to be.
    fixed = {fix.value: fix.replacement for fix in scene.fixes}
    conflicts = [
        {"key": r.key, "use": fixed.get(r.new, r.new), "not": r.old, "from": f"{r.tool}, turn {r.turn}"}
        for r in scene.state.replaced
        if r.old not in fixed.values()
    ] + [
        {"key": fix.key or "value", "use": fix.replacement, "not": fix.value, "from": "operator"} for fix in scene.fixes
    ]
    if conflicts:
        # A replaced value needs a warning only if the agent may still come across it.
        calls = [(call.memo.input, call.evidence) for call in scene.results]
        actions = [(call.memo.input, ids) for call in scene.state.calls if (ids := scene.action_ids.get(call.place))]
        outside, turns = scene.snapshot.outside, [turn.memo.messages for turn in scene.spoken]
        shown = compact([scene.snapshot.input, calls, actions, turns, outside.highlights, outside.knowledge])
        live = [conflict for conflict in conflicts if compact(conflict["not"])[1:-1] in shown]
        yield from field(block, RELIED_ON + 0.95, "conflicts", live[-_MAX_LISTED:])


BLOCK = Block(
    "decisionState",
    gettext_noop("What is waiting for confirmation, and which value wins when two disagree."),
    FIELDS,
    build,
)
