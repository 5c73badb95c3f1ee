"""The rows of canonicalFacts: each id under its path, with what it stands for."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property

from memory.engine.context.budget import Part
from memory.engine.context.fields import role_of
from memory.engine.context.ids import Source
from memory.engine.context.open_items import WAITING, moments_in
from memory.engine.context.scene import Scene
from memory.engine.snapshot import Fact, PastCall
from memory.engine.values import compact, fold

BEFORE_ALL = datetime.min.replace(tzinfo=UTC)
_INDEX = re.compile(r"\[[^\]]*\]")
_DAY = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?)?|\d\d?/\d\d?(?:/\d+)?")


class IdRow:
    """Worded only when its turn comes, since a long thread has more ids than any context."""

    def __init__(self, scene: Scene, block: Part, source: Source, order: int) -> None:
        self.scene, self.block, self.source, self.order = scene, block, source, order
        self._lists: dict[str, Part] = {}

    @cached_property
    def _group(self) -> Part:
        source = self.source
        opening = compact([source.place[0] or None, source.name])[:-1] + ",{"
        return Part(self.block, (source.at, source.place, self.order), opening, "}]")

    @cached_property
    def _headings(self) -> dict[int, str]:
        return {id(fact): _heading(fact) for fact in self.source.facts}

    def parts(self, facts: list[Fact]) -> Iterator[Part]:
        headings = list(self._headings.values())
        places = {key: at for at, key in enumerate(self._headings)}
        for fact in facts:
            if "[" in fact.path and self._is_over(fact):
                continue
            heading, text = self._headings[id(fact)], compact({fact.value: fact.label} if fact.label else fact.value)
            if heading not in self._lists and headings.count(heading) == 1:
                yield Part(self._group, places[id(fact)], f"{compact(heading)}:{text}")
                continue
            if heading not in self._lists:
                self._lists[heading] = Part(self._group, headings.index(heading), f"{compact(heading)}:[", "]")
            yield Part(self._lists[heading], places[id(fact)], text)

    def key_values(self, call: PastCall) -> Iterator[Part]:
        """A record's name, dates, amounts and state beside its ids. A state is sent with the time that it was read."""
        labels = {fact.label for fact in self.source.facts} | {fact.value for fact in call.memo.facts}
        told = {key: value for key, value in call.memo.key_values.items() if key != "text" and value not in labels}
        if any(role_of(key, value) == "state" for key, value in told.items()):
            told = {"asOf": self.scene.clock.stamp(min(call.stamped or call.at, call.at))} | told
        for at, (key, value) in enumerate(told.items()):
            yield Part(self._group, 1_000 + at, f"{compact(key)}:{compact(value)}")

    def _is_over(self, fact: Fact) -> bool:
        """Whether a member of a list, such as a free slot, lay ahead when it was read and has now passed."""
        call, clock = self.source.call, self.scene.clock
        if call is None or call.kind != "read" or (clock.now - call.at).total_seconds() < 600:
            return False
        then, day = call.at.astimezone(clock.zone), _DAY.search(fact.label)
        # A list of hours has its day in the question.
        moments = moments_in({"day": day[0]}, then) if day else self._asked_for
        if not moments or WAITING.search(fold(fact.label)):
            return False
        last = moments[-1]
        ends = last if day and (last.hour or last.minute) else last.replace(hour=23, minute=59)
        return then <= ends < clock.now

    @cached_property
    def _asked_for(self) -> tuple[datetime, ...]:
        call = self.source.call
        return moments_in(call.memo.input, call.at.astimezone(self.scene.clock.zone)) if call else ()


def _heading(fact: Fact) -> str:
    """The path with its indexes blanked, so that the members of a list share one."""
    if not fact.path or fact.origin == "document":
        return fact.key
    path = _INDEX.sub("[]", fact.path).lstrip("[].") if "[" in fact.path else fact.path
    return ("input." if fact.origin == "input" else "") + (path or fact.key)
