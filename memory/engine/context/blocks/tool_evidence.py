import msgspec

from memory.engine.context.block import Block, Offers, steps, table
from memory.engine.context.budget import BACKGROUND, WHOLE, Omission, Part, Subject
from memory.engine.context.excerpts import relevance
from memory.engine.context.scene import Scene
from memory.engine.context.shortening import is_shortened, says_nothing, shorten
from memory.engine.context.state import given_ids
from memory.engine.snapshot import CARRIED, PastCall
from memory.engine.values import clip, compact, gettext_noop

# An input up to this size is always sent whole.
SHORT_INPUT_CHARS = 160
# A share of the result's worth, and the characters that it buys: each result gets a little before any gets a lot.
_STEPS = ((1, 450), (0.85, 900), (0.65, 2000), (0.45, 6000), (0.2, WHOLE))


def build(scene: Scene, block: Part) -> Offers:
    calls = scene.results
    bearings = relevance([f"{call.name} {call.evidence}" for call in calls], scene.focus.terms)
    ages = {turn: age for age, turn in enumerate(dict.fromkeys([call.turn for call in calls]))}
    for call, bearing in zip(calls, bearings, strict=True):
        output = call.evidence or "null"
        spoken = max([scene.focus.ids.get(value, 0.0) for value in given_ids(call)], default=0.0)
        worth = 0.35 + 0.3 * 0.7 ** ages[call.turn] + 0.15 * min(bearing, 1) + 0.1 * spoken
        # Prose has mostly been passed on in the reply. Figures are what gets asked about later.
        if call.status == "error" or call.place in scene.state.outdated or output.count(" ") > len(output) / 12:
            worth *= 0.6
        part = _row(scene, block, call)
        subject = Subject("result", call.turn, call.name, call.position)
        yield from steps(part, subject, *[(BACKGROUND + worth * share, limit) for share, limit in _STEPS])
        if is_shortened(output):
            yield Omission(BLOCK.name, "result", "budget", call.turn, call.name, shortened=True)
    for call in reversed(scene.state.calls):
        if (reason := scene.unusable.get(call.place)) and call.turn != CARRIED:
            yield Omission(BLOCK.name, "result", reason, call.turn, call.name)


def _row(scene: Scene, block: Part, call: PastCall) -> Part:
    """A result is never sent without its call."""
    output, given = call.evidence or "null", call.memo.input or {}
    # A result may be older than its call, as when it comes from a cache, and then it says so itself.
    at = scene.clock.stamp(min(call.stamped or call.at, call.at)).removeprefix("today ")
    row = Part(block, (call.at, call.place), compact([call.turn, at, clip(call.name, 80)])[:-1] + ",", "]")
    written, status = compact(given), f',"{call.status}",'

    def within(limit: int) -> str:
        share = min(len(written), max(SHORT_INPUT_CHARS, limit // 4))
        short = shorten(msgspec.json.decode(output), limit - share - len(status), scene.focus.terms)
        text = compact(shorten(given, share)) + status + compact(short)
        return "" if says_nothing(short) or len(text) > limit else text

    return Part(
        row, 0, written + status + output, shorten=within, replaces=None if is_shortened(output) else call.place
    )


BLOCK = Block(
    "toolEvidence",
    gettext_noop("Recent tool calls, with what each was given and what it returned."),
    table("turn", "at", "tool", "input", "status", "output"),
    build,
)
