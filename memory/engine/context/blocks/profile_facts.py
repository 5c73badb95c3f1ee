from memory.engine.context.block import FIELDS, Block, Offers, shortenable, steps
from memory.engine.context.budget import BACKGROUND, ESSENTIAL, RELIED_ON, WHOLE, Part, Subject
from memory.engine.context.scene import Scene
from memory.engine.values import gettext_noop

_FIRST = ("name", "email", "phone", "company")


def build(scene: Scene, block: Part) -> Offers:
    for at, (key, value) in enumerate(scene.snapshot.outside.profile.items()):
        # A caller may send a whole record as the profile, and that must not push the conversation out.
        worth = ESSENTIAL + 0.3 if key in _FIRST else RELIED_ON + 0.8 if at < 8 else BACKGROUND + 0.8
        part = shortenable(block, key, key, value)
        yield from steps(part, Subject(f"field {key}"), (worth, 200), (BACKGROUND + 0.5, WHOLE))


BLOCK = Block(
    "profileFacts", gettext_noop("What is known about the contact, such as name, email and preferences."), FIELDS, build
)
