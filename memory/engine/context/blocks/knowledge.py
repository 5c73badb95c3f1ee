from memory.engine.context.block import LIST, Block, Offers, entry, shortenable, steps
from memory.engine.context.budget import BACKGROUND, RELIED_ON, WHOLE, Part, Subject
from memory.engine.context.scene import Scene
from memory.engine.values import gettext_noop


def build(scene: Scene, block: Part) -> Offers:
    for at, note in enumerate(scene.snapshot.outside.knowledge):
        about = {"collection": note.collection} | ({"title": note.title} if note.title else {})
        part = shortenable(entry(block, at, about), 0, "text", note.text, scene.focus.terms)
        first = RELIED_ON + 0.7 if at == 0 else BACKGROUND + 0.9 * 0.95**at
        yield from steps(part, Subject("note", position=at), (first, 400), (BACKGROUND + 0.85 * 0.9**at, WHOLE))


BLOCK = Block("knowledge", gettext_noop("Reference notes from the collections that the load asked for."), LIST, build)
