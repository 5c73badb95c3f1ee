"""Looking for a value in contexts and payloads, and for the least change of settings that would have kept it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from memory.engine.context.budget import Reason
from memory.engine.context.registry import BLOCKS
from memory.engine.debugger.diff import blocks_of
from memory.engine.settings import CHARS_PER_TOKEN, PRESETS, Settings
from memory.engine.values import Json, JsonObject, as_text, clip, fold

_EXCERPT_MARGIN = 60
_PATH_CHARS = 200
_DAY = 86_400
# What each setting is tried at, short of its highest. Of several that would do, the last one here is proposed.
_STEPS: dict[str, Sequence[int]] = {
    "tool_ttl_seconds": (3_600, _DAY, 7 * _DAY, 30 * _DAY, 365 * _DAY),
    "last_tools": (5, 10, 30, 50, 100),
    "last_turns": (5, 10, 20, 30, 50, 100),
    "active_summary_chars": (3_500, 8_000),
    "max_chars": (*sorted(PRESETS.values()), 120_000, 250_000),
}
_REASONS: dict[str, Reason] = {
    "blocks": "disabled",
    "toolTtlSeconds": "expired",
    "lastTools": "window",
    "lastTurns": "window",
}


def _plain(text: str) -> str:
    return " ".join(fold(text).split())


class Needle:
    """Matches whatever the case, accents and spacing, but not inside a longer word: `svc_1` is not in `svc_10`."""

    def __init__(self, value: str) -> None:
        self.text = _plain(value)
        word = "[a-z0-9_]" if "_" in self.text else "[a-z0-9]"
        # Looked back at from the end: a pattern that opens with plain text is searched for in linear time.
        start = f"(?<!{word}.{{{len(self.text)}}})" if re.match(word, self.text) else ""
        end = f"(?!{word})" if re.match(word, self.text[-1:]) else ""
        self._pattern = re.compile(re.escape(self.text) + end + start, re.DOTALL)
        self._telltale = max(re.findall("[a-z0-9]+", self.text), key=len, default="")

    def is_in(self, text: str) -> bool:
        plain = _plain(text)
        return self.text in plain and self._pattern.search(plain) is not None

    def may_be_in(self, encoded: str) -> bool:
        """A quick test of JSON text, to spare parsing it. An escape may hide any letter."""
        return "\\u" in encoded or self._telltale in fold(encoded)

    def excerpt(self, text: str) -> str:
        text = " ".join(text.split())
        match = self._pattern.search(fold(text))
        start = max(match.start() - _EXCERPT_MARGIN, 0) if match else 0
        return ("…" if start else "") + clip(text[start:], len(self.text) + 2 * _EXCERPT_MARGIN)

    def places(self, value: Json, path: str = "") -> Iterator[tuple[str, str]]:
        """The path and the text of each key or plain value that holds the needle."""
        if isinstance(value, dict):
            for key, child in value.items():
                below = clip(f"{path}.{key}" if path else key, _PATH_CHARS)
                if self.is_in(key):
                    yield below, key
                yield from self.places(child, below)
        elif isinstance(value, list):
            for at, member in enumerate(value):
                yield from self.places(member, f"{path}[{at}]")
        elif value is not None and self.is_in(text := as_text(value)):
            yield path, text

    def blocks_holding(self, context: str) -> list[str]:
        if not self.may_be_in(context):
            return []
        return [name for name, block in blocks_of(context).items() if any(self.places(block))]


def keeping_settings(settings: Settings, is_kept: Callable[[Settings], bool]) -> JsonObject | None:
    """The fewest and smallest changes, by API name, under which `is_kept` holds. None if no settings would do."""
    wide = settings.widest()
    if not is_kept(wide):
        return None
    for block in BLOCKS:
        if block not in settings.blocks and is_kept(narrower := replace(wide, blocks=wide.blocks - {block})):
            wide = narrower
    for name, steps in _STEPS.items():
        current = settings.budget if name == "max_chars" else getattr(settings, name)
        trials = (replace(wide, **{name: step}) for step in (current, *steps) if step >= current)  # type: ignore[arg-type]
        wide = next(filter(is_kept, trials), wide)
    return _changes(settings, _with_room_to_grow(settings, wide, is_kept))


def _with_room_to_grow(settings: Settings, wide: Settings, is_kept: Callable[[Settings], bool]) -> Settings:
    """The next load has one turn more, so a budget that only just holds the value would lose it again."""
    if wide.budget == settings.budget or is_kept(replace(wide, max_chars=wide.budget * 3 // 4)):
        return wide
    return replace(wide, max_chars=next((step for step in _STEPS["max_chars"] if step > wide.budget), wide.budget))


def _changes(settings: Settings, wider: Settings) -> JsonObject:
    before, after = settings.as_json(), wider.as_json()
    names = ("toolTtlSeconds", "lastTools", "lastTurns", "activeSummaryChars")
    changes = {name: after[name] for name in names if after[name] != before[name]}
    if wider.blocks != settings.blocks:
        changes["blocks"] = {block: True for block in BLOCKS if block in wider.blocks - settings.blocks}
    if wider.budget != settings.budget:
        changes["maxChars"] = wider.budget
        if settings.max_tokens and settings.max_tokens * CHARS_PER_TOKEN < wider.budget:
            changes["maxTokens"] = wider.budget // CHARS_PER_TOKEN
    return changes


def reason_for(changes: JsonObject) -> Reason:
    """Why a value was left out, given the changes that would have kept it."""
    return next((reason for name, reason in _REASONS.items() if name in changes), "budget")
