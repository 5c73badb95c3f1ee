"""Filling a budget. Blocks offer parts, each with a worth, and the best are taken until one does not fit.

No offer depends on the budget, and nothing is taken after the first that does not fit. So a larger budget takes the
same offers and then some more, and never holds less.
"""

from collections.abc import Callable, Iterable
from operator import attrgetter
from sys import maxsize
from typing import Any, Literal, TypeAlias

from msgspec import Struct, field

from memory.engine.snapshot import Place

Reason: TypeAlias = Literal[
    "window", "budget", "expired", "superseded", "forgotten", "closed", "disabled", "never_stored"
]
# The three bands of worth. An offer adds a fraction to its band, for how new or how relevant it is.
ESSENTIAL, RELIED_ON, BACKGROUND = 2.0, 1.0, 0.0
WHOLE = maxsize
# Past this many characters, a part is charged its limit and shortened only once, at the end. That is several times
# faster, and wastes a few characters for each part that stays shortened.
_COUNTED_EXACTLY = 4_000


class Omission(Struct, frozen=True, gc=False):
    block: str
    what: str
    reason: Reason
    turn: int | None = None
    tool: str = ""
    shortened: bool = False


class Part(Struct, eq=False):
    """A piece of JSON text. A group's `text` and `closing` stand around its members, and are sent only with one."""

    parent: "Part | None"
    # Members are sent in this order, whatever order they were taken in.
    order: Any
    text: str
    closing: str = ""
    separator: str = ","
    # Gives the text in at most so many characters, or "". A higher limit must never hold less.
    shorten: Callable[[int], str] | None = None
    # A call's whole result `replaces` the parts of other blocks that only `repeat` some of it.
    replaces: Place | None = None
    repeats: Place | None = None
    members: list["Part"] = field(default_factory=list)
    # The characters that it has been granted, and those that it was charged for.
    limit: int = 0
    size: int = 0

    def render(self) -> str:
        if not self.members:
            return self.shorten(self.limit) if self.shorten and self.limit < len(self.text) else self.text
        texts = [text for member in sorted(self.members, key=attrgetter("order")) if (text := member.render())]
        return self.text + self.separator.join(texts) + self.closing if texts else ""


class Subject(Struct, frozen=True, gc=False):
    """What the manifest calls an offer that was not taken. Offers with the same subject are reported as one."""

    what: str
    turn: int | None = None
    tool: str = ""
    position: int = 0


class Offer(Struct):
    worth: float
    # They are read only when the offer's turn comes, so a generator puts off work that may never be needed.
    parts: Iterable[Part]
    subject: Subject | None = None
    # The most that a part which can be shortened gets. A later offer of the same part may raise it.
    limit: int = WHOLE
    repeats: Place | None = None
    is_begun: bool = False
    is_taken: bool = False


class Budget:
    def __init__(self, chars: int) -> None:
        self.chars = self.room = chars
        self.replaced: set[Place | None] = set()
        self._repeating: dict[Place | None, list[Part]] = {}

    def fill(self, offers: Iterable[Offer]) -> None:
        for offer in sorted(offers, key=attrgetter("worth"), reverse=True):
            if offer.repeats in self.replaced:
                continue
            for part in offer.parts:
                is_new = not part.size
                fits = self._grant(part, offer.limit)
                offer.is_begun = offer.is_begun or part.size > 0
                if offer.repeats and is_new and part.size:
                    self._repeating.setdefault(offer.repeats, []).append(part)
                if not fits:
                    return
            offer.is_taken = True

    def _grant(self, part: Part, limit: int) -> bool:
        """Gives a part its limit, or else as much as there is room for. Says whether it got all."""
        whole = len(part.text)
        wanted = min(limit, whole) if part.shorten else whole
        if wanted <= part.limit:
            return True
        opening = 0 if part.size else _cost_of_joining(part)
        space = self.room + part.size - opening
        repeats = self._repeating.get(part.replaces, []) if part.replaces else []
        if wanted == whole and whole <= space + sum([repeat.size for repeat in repeats]):
            self._charge(part, whole, whole, opening)
            if part.replaces:
                self.replaced.add(part.replaces)
                self.room += sum(map(_withdraw, repeats))
            return True
        if part.shorten and (granted := min(wanted, space)) > part.limit:
            is_exact = granted < wanted or self.chars - self.room < _COUNTED_EXACTLY
            if size := len(part.shorten(granted)) if is_exact else granted:
                self._charge(part, granted, size, opening)
        return wanted <= space

    def _charge(self, part: Part, limit: int, size: int, opening: int) -> None:
        self.room -= opening + size - part.size
        member, is_new = part, not part.size
        part.limit, part.size = limit, size
        while is_new and (group := member.parent):
            is_new = not group.members
            group.members.append(member)
            member = group


def _cost_of_joining(part: Part) -> int:
    """The brackets of the groups that the part would be the first in, and one separator."""
    cost = 0
    while group := part.parent:
        if group.members:
            return cost + len(group.separator)
        cost += len(group.text) + len(group.closing)
        part = group
    return cost


def _withdraw(part: Part) -> int:
    """Takes a part out again, and gives the characters that this frees."""
    member = part
    while group := member.parent:
        group.members.remove(member)
        if group.members:
            break
        member = group
    return part.size + _cost_of_joining(part)
