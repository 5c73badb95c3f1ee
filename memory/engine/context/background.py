"""The blocks that come ready-made: profile, knowledge, summary, pins and highlights."""

import re
from collections.abc import Callable, Iterator

from memory.engine.context.budget import Omission, Place, Reason, Sheet
from memory.engine.context.shortening import fair_shares, shorten
from memory.engine.settings import Settings
from memory.engine.snapshot import Snapshot
from memory.engine.values import JsonObject, compact

_LEAST_TEXT = 60
_BULLET = re.compile(r"^[-*•]\s+")
_FIRST_FIELDS = ("name", "email", "phone", "company")


class Background:
    def __init__(self, sheet: Sheet, snapshot: Snapshot, settings: Settings) -> None:
        self.sheet = sheet
        self.snapshot = snapshot
        self.summary_chars = settings.active_summary_chars
        self._cuts: dict[tuple[str, Place], Omission] = {}

    def add_profile(self, chars: int) -> None:
        floor = self.sheet.floor(chars)
        profile = self.snapshot.outside.profile
        for key in sorted(profile, key=lambda key: (key not in _FIRST_FIELDS, key)):
            fits = self.sheet.put_field("profileFacts", key, profile[key], floor)
            self._note("profileFacts", (key,), f"field {key}", whole=fits)
        if count := self.snapshot.outside.previous_conversations:
            self._note(
                "previousConversations", (), "count", whole=self.sheet.put("previousConversations", (), str(count))
            )

    def add_pins(self, chars: int) -> None:
        pins: list[tuple[Place, JsonObject, str]] = []
        for at, pin in enumerate(self.snapshot.corrections):
            if pin.action == "pin" and pin.value:
                about = {"key": pin.key} if pin.target == "fact" else {"turn": pin.turn, "role": pin.role}
                pins.append(
                    ((0, at), {"pinned": True} | {key: value for key, value in about.items() if value}, pin.value)
                )
        self._add_texts("recentHighlights", "pin", pins[::-1], chars)

    def add_highlights(self, chars: int, is_shown: Callable[[int], bool]) -> None:
        pinned = {pin.value for pin in self.snapshot.corrections if pin.action == "pin"}
        highlights: list[tuple[Place, JsonObject, str]] = [
            ((1, found.turn, at), {"turn": found.turn, "role": found.role}, found.text)
            for at, found in enumerate(self.snapshot.outside.highlights)
            if not is_shown(found.turn) and found.text not in pinned
        ]
        self._add_texts("recentHighlights", "highlight", highlights, chars)

    def add_knowledge(self, chars: int) -> None:
        notes: list[tuple[Place, JsonObject, str]] = [
            ((at,), {"collection": note.collection} | ({"title": note.title} if note.title else {}), note.text)
            for at, note in enumerate(self.snapshot.outside.knowledge)
        ]
        self._add_texts("knowledge", "note", notes, chars)

    def add_summary(self, chars: int) -> None:
        if self.snapshot.summary is None:
            return
        floor, allowed = self.sheet.floor(chars), self.summary_chars
        bullets = [_BULLET.sub("", line.strip()) for line in self.snapshot.summary.text.splitlines() if line.strip()]
        whole = True
        for at, bullet in enumerate(bullets):
            limit = min(self.sheet.space("activeSummary", (at,), floor), allowed)
            text = shorten(bullet, limit)
            whole = text == bullet
            if whole or limit >= _LEAST_TEXT:
                self.sheet.put("activeSummary", (at,), compact(text))
            if not whole:
                break
            allowed -= len(text) + 1
        self._note("activeSummary", (0,), "summary", whole=whole)

    def pass_over_summary(self) -> None:
        """For a summary that only quotes turns which are sent in full."""
        reason: Reason = "superseded" if self.sheet.is_on("activeSummary") else "disabled"
        self._cuts["activeSummary", (0,)] = Omission("activeSummary", "summary", reason)

    def omissions(self) -> Iterator[Omission]:
        yield from self._cuts.values()
        for correction in self.snapshot.corrections:
            if correction.action == "forget":
                block = "canonicalFacts" if correction.target == "fact" else "conversationFrame"
                yield Omission(block, correction.target, "forgotten", correction.turn or None)

    def _add_texts(self, block: str, what: str, items: list[tuple[Place, JsonObject, str]], chars: int) -> None:
        """The first items that can each have a readable share of `chars`."""
        if not items:
            return
        spent = sum(len(self.sheet.get(block, place)) for place, _, _ in items)
        room = min(chars, self.sheet.room) + spent - self.sheet.opening_cost(block)
        sizes = [len(compact(about | {"text": text})) + 1 for _, about, text in items]
        count = len(items) if sum(sizes) <= room else max(room // (3 * _LEAST_TEXT), 1)
        shares = fair_shares(sizes[:count], room) + [0] * len(items)
        for (place, about, text), share in zip(items, shares, strict=False):
            limit = share - len(compact(about | {"text": ""})) + 1
            short = shorten(text, limit)
            entry = compact(about | {"text": short})
            if short == text or limit >= _LEAST_TEXT and len(entry) > len(self.sheet.get(block, place)):
                self.sheet.put(block, place, entry)
            whole = self.sheet.get(block, place) == compact(about | {"text": text})
            self._note(block, place, what, whole=whole, turn=about.get("turn"))

    def _note(self, block: str, place: Place, what: str, *, whole: bool, turn: int | None = None) -> None:
        if whole:
            self._cuts.pop((block, place), None)
        else:
            shortened = bool(self.sheet.get(block, place))
            self._cuts[block, place] = Omission(block, what, self.sheet.why_not(block), turn, shortened=shortened)
