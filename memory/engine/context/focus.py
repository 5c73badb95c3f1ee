"""What the turn is about: the words and ids that decide what is worth its space."""

import re
from dataclasses import dataclass

from memory.engine.facts.shapes import word_set
from memory.engine.snapshot import Snapshot

_READ_CHARS = 1_000
_MAX_TERMS = 12
_STEM_CHARS = 6
_TOKEN = re.compile(r"#?\w[\w@.-]*\w")
_COMMON = word_set(
    "about after again also been before could does from have help here just know like make more much need okay only "
    "please really should some sure than thank thanks that them then there these they this those want were what when "
    "where which will with would your agora ainda como esse essa está este isso mais muito obrigada obrigado para pode "
    "porque qual quero queria sobre também você favor gracias puede quiero tengo anche della grazie posso questo sono "
    "vorrei"
)


@dataclass(frozen=True, slots=True)
class Focus:
    # Lower-case word stems and ids, to be looked for in results.
    terms: tuple[str, ...]
    # How lately each id was spoken of: 1 for the input, less for each turn back.
    mentions: dict[str, float]


def read_focus(snapshot: Snapshot) -> Focus:
    """With no input, the user's last message stands in for it."""
    spoken = [turn for turn in snapshot.turns if turn.state != "unsaved"]
    mentions: dict[str, float] = {}
    for age, turn in reversed(list(enumerate(reversed(spoken[-6:]), 1))):
        mentions |= {fact.value: 0.8**age for fact in turn.memo.facts}
    said = (m.text for turn in reversed(snapshot.turns) for m in turn.memo.messages if m.role == "user")
    tokens = _TOKEN.findall((snapshot.input or next(said, ""))[:_READ_CHARS])
    codes = [token for token in tokens if not token.isalpha() or token.isupper()]
    mentions |= dict.fromkeys(codes, 1.0)
    words = [token.lower() for token in tokens if len(token) > 3 and token.isalpha()]
    stems = [word.removesuffix("s")[:_STEM_CHARS] for word in words if word not in _COMMON]
    terms = dict.fromkeys([*(code.lower() for code in codes if len(code) > 2), *stems])
    return Focus(tuple(terms)[:_MAX_TERMS], mentions)
