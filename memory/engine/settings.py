"""How a context is built: the defaults, the presets, and a project's and a request's overrides."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from memory.engine.context.registry import BLOCKS
from memory.engine.errors import Refusal
from memory.engine.values import Json, JsonObject, as_text, clip, embedded_json, fold

CHARS_PER_TOKEN = 4
PRESETS: dict[str, int] = {
    "productionNano": 2_000,
    "productionEconomy": 4_000,
    "productionFast": 8_000,
    "productionBalanced": 20_000,
    "diagnostic": 40_000,
    "audit": 60_000,
}
LIMITS: dict[str, tuple[int, int]] = {
    "max_chars": (500, 1_000_000),
    "max_tokens": (125, 250_000),
    "last_turns": (0, 200),
    "last_tools": (0, 200),
    "tool_ttl_seconds": (0, 315_360_000),
    "slm_input_chars": (500, 200_000),
    "slm_summary_chars": (100, 20_000),
    "active_summary_chars": (0, 20_000),
    "slm_cache_seconds": (0, 604_800),
}
_OF_THE_CHANNEL = ("attendantIdleMinutes", "handBackPhrase", "gateOn", "safeReply", "handOffOnStop")
_PROJECT_ONLY = ("retentiondays", "idlecloseseconds")
_SWITCHES = dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(("false", "0", "no", "off"), False)
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,18}(?:\.0+)?")
_MAX_WARNINGS = 20


@dataclass(frozen=True, slots=True)
class Settings:
    preset: str = "productionBalanced"
    max_chars: int = PRESETS["productionBalanced"]
    max_tokens: int | None = None
    last_turns: int = 10
    last_tools: int = 30
    tool_ttl_seconds: int = 86_400
    slm_input_chars: int = 12_000
    slm_summary_chars: int = 3_000
    active_summary_chars: int = 3_500
    slm_cache_seconds: int = 300
    # The names of the blocks that are on.
    blocks: frozenset[str] = frozenset(name for name, block in BLOCKS.items() if block.is_default)
    semantic_fallback: bool = False
    time_zone: str = "UTC"

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def budget(self) -> int:
        """The longest context allowed, in code points."""
        return min(self.max_chars, self.max_tokens * CHARS_PER_TOKEN) if self.max_tokens else self.max_chars

    def as_json(self) -> JsonObject:
        values = {public: getattr(self, name) for name, public in PUBLIC_NAMES.items()}
        return values | {"blocks": {name: name in self.blocks for name in BLOCKS}}

    def widest(self) -> "Settings":
        """With every block on and every limit on the context at its highest."""
        return replace(
            self,
            max_chars=LIMITS["max_chars"][1],
            max_tokens=None,
            last_turns=LIMITS["last_turns"][1],
            last_tools=LIMITS["last_tools"][1],
            tool_ttl_seconds=LIMITS["tool_ttl_seconds"][1],
            active_summary_chars=LIMITS["active_summary_chars"][1],
            blocks=frozenset(BLOCKS),
        )


def _plain(name: str) -> str:
    return name.replace("_", "").replace("-", "").replace(" ", "").lower()


PUBLIC_NAMES = {field.name: re.sub(r"_(.)", lambda m: m[1].upper(), field.name) for field in fields(Settings)}
_FIELDS = {_plain(name): name for name in PUBLIC_NAMES}
_PRESET_NAMES = {_plain(name): name for name in PRESETS}
_BLOCK_NAMES = {_plain(name): name for name in BLOCKS}


def resolve_settings(*layers: Mapping[str, Json]) -> tuple[Settings, list[str]]:
    """The defaults under each layer in turn, with warnings for what was ignored. An empty value changes nothing."""
    settings = Settings()
    warnings: list[str] = []
    for layer in layers:
        if layer:
            settings = replace(settings, **_changes(layer, settings, warnings))
    return settings, warnings[:_MAX_WARNINGS]


def overrides(settings: Settings) -> JsonObject:
    """The smallest layer that gives `settings`. What it leaves out follows the defaults and the preset."""
    defaults, wanted = Settings(max_chars=PRESETS[settings.preset]).as_json(), settings.as_json()
    layer = {name: value for name, value in wanted.items() if value != defaults[name]}
    if "blocks" in layer:
        layer["blocks"] = {name: on for name, on in wanted["blocks"].items() if on != defaults["blocks"][name]}
    return layer


def _changes(layer: Mapping[str, Json], below: Settings, warnings: list[str]) -> JsonObject:
    changes: JsonObject = {}
    for given, value in layer.items():
        name = _FIELDS.get(_plain(given))
        if name is None:
            if given not in _OF_THE_CHANNEL and len(warnings) < _MAX_WARNINGS:
                warnings.append(_ignored(given))
        elif value is None or value == "":
            continue
        elif name == "preset":
            changes[name] = _preset(value)
        elif name == "blocks":
            changes[name] = _blocks(value, below.blocks, warnings)
        elif name == "time_zone":
            changes[name] = _time_zone(value)
        elif name in LIMITS:
            changes[name] = _number(name, value)
        else:
            changes[name] = _switch(PUBLIC_NAMES[name], value)
    if "preset" in changes:
        changes.setdefault("max_chars", PRESETS[changes["preset"]])
    return changes


def _ignored(name: str) -> str:
    if _plain(name) in _PROJECT_ONLY:
        return f"settings.{clip(name, 60)} was ignored: set it on the project's settings page."
    close = difflib.get_close_matches(name[:60], PUBLIC_NAMES.values(), n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return f"settings.{clip(name, 60)} is not a setting and was ignored.{hint}"


def _refusal(name: str, wanted: str, value: Json) -> Refusal:
    return Refusal(f"{name} must be {wanted}, but it is {clip(as_text(value), 60)}.", field=f"settings.{name}")


def _preset(value: Json) -> str:
    if not isinstance(value, str) or _plain(value) not in _PRESET_NAMES:
        raise _refusal("preset", f"one of {', '.join(PRESETS)}", value)
    return _PRESET_NAMES[_plain(value)]


@cache
def time_zones() -> dict[str, str]:
    """The IANA names in order, each under a key that ignores case and accents."""
    # These two are files of the machine, not places.
    return {_zone_key(name): name for name in sorted(available_timezones() - {"localtime", "Factory"})}


def _zone_key(name: str) -> str:
    return fold(name).strip().replace(" ", "_")


def _time_zone(value: Json) -> str:
    zones, key = time_zones(), _zone_key(as_text(value)[:100])
    if key not in zones:
        close = difflib.get_close_matches(key, zones, n=1)
        example = zones[close[0]] if close else "America/Sao_Paulo"
        raise _refusal("timeZone", f"an IANA time zone name such as {example}", value)
    return zones[key]


def _number(name: str, value: Json) -> int:
    least, most = LIMITS[name]
    text = as_text(value).strip()
    if not _WHOLE_NUMBER.fullmatch(text) or not least <= (number := int(text.partition(".")[0])) <= most:
        raise _refusal(PUBLIC_NAMES[name], f"a whole number from {least:,} to {most:,}", value)
    return number


def _switch(name: str, value: Json) -> bool:
    switch = _SWITCHES.get(as_text(value).strip().lower())
    if switch is None:
        raise _refusal(name, "true or false", value)
    return switch


def _blocks(value: Json, below: frozenset[str], warnings: list[str]) -> frozenset[str]:
    switches = embedded_json(value) if isinstance(value, str) else value
    if not isinstance(switches, dict):
        raise _refusal("blocks", 'an object such as {"toolEvidence": false}', value)
    blocks = set(below)
    for given, switch in switches.items():
        name = _BLOCK_NAMES.get(_plain(given))
        if name is None:
            warnings.append(f"settings.blocks.{clip(given, 60)} is not a block and was ignored.")
        elif _switch(f"blocks.{name}", switch):
            blocks.add(name)
        else:
            blocks.discard(name)
    return frozenset(blocks)
