from dataclasses import replace

from memory.engine.context.block import LIST, Block, Offers, entry, shortenable, steps
from memory.engine.context.budget import BACKGROUND, ESSENTIAL, RELIED_ON, WHOLE, Part, Subject
from memory.engine.context.messages import FIRST_CHARS
from memory.engine.context.scene import Scene
from memory.engine.snapshot import Highlight
from memory.engine.values import gettext_noop


def build(scene: Scene, block: Part) -> Offers:
    pins = [pin for pin in scene.snapshot.corrections if pin.action == "pin" and pin.value]
    for age, pin in enumerate(reversed(pins)):
        about = {"key": pin.key} if pin.target == "fact" else {"turn": pin.turn, "role": pin.role}
        group = entry(block, (0, -age), {"pinned": True} | {key: value for key, value in about.items() if value})
        first = ESSENTIAL + 0.8 if age == 0 else ESSENTIAL + 0.2 if age < 5 else RELIED_ON + 0.9
        part, subject = shortenable(group, 0, "text", pin.value), Subject("pin", pin.turn or None, position=age)
        yield from steps(part, subject, (first, 130), (RELIED_ON + 0.9, 600), (BACKGROUND + 0.9, WHOLE))
    for at, found in enumerate(shown_highlights(scene)):
        stamp = {"at": scene.clock.stamp(found.at)} if found.at else {}
        group = entry(block, (1, found.turn, at), stamp | {"turn": found.turn, "role": found.role})
        part = shortenable(group, 0, "text", found.text, scene.focus.terms)
        first = BACKGROUND + 0.85 if found.role == "assistant" else RELIED_ON + 0.55
        yield from steps(
            part, Subject("highlight", found.turn, position=at), (first, FIRST_CHARS), (BACKGROUND + 0.9, WHOLE)
        )


def shown_highlights(scene: Scene) -> list[Highlight]:
    """Those that are neither pinned nor among the latest turns. A customer's message is given whole, if it was read."""
    latest = {turn.turn for turn in scene.spoken[: scene.settings.last_turns]}
    pinned = {pin.value for pin in scene.snapshot.corrections if pin.action == "pin"}
    found = scene.snapshot.outside.highlights if BLOCK.name in scene.settings.blocks else ()
    read = {turn.turn: turn.memo.messages for turn in scene.spoken}
    shown = []
    for highlight in found:
        own = [m.text for m in read.get(highlight.turn, ()) if m.role == highlight.role != "assistant"]
        shown.append(replace(highlight, text=own[0]) if len(own) == 1 else highlight)
    return [highlight for highlight in shown if highlight.turn not in latest and highlight.text not in pinned]


BLOCK = Block(
    "recentHighlights",
    gettext_noop("Pinned items, and older messages related to what the user just said."),
    LIST,
    build,
)
