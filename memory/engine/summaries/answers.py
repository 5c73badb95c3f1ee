"""Reading a model's answer: forgiving about its form, strict about its ids."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from memory.engine.search.lexicon import Language
from memory.engine.summaries.grounding import Grounds
from memory.engine.summaries.material import LABELS, SummaryKind, bullet_list, shortened
from memory.engine.summaries.prompts import FIELDS
from memory.engine.values import Json, JsonObject, clean_text, fold, gettext_noop

MAX_ANSWER_CHARS = 40_000
_BULLET_CHARS = 400
_MAX_BULLETS = 12
_MAX_STARTS = 30
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_TRAILING_COMMA = re.compile(r",\s{0,40}(?=[}\]])")
_MARKER = re.compile(r"\s{0,8}[-*•]\s")
_NOTHING = frozenset({"", "none", "null", "n/a", "unknown", "nenhum", "nenhuma", "ninguno", "nessuno", "string"})
_ALIASES = {
    "goal": ("goal", "goals", "objective", "objetivo", "obiettivo"),
    "nextAction": ("nextaction", "nextactions", "next", "nextstep", "nextsteps"),
    "evidence": ("evidence", "evidences", "facts", "bullets", "details", "summary"),
    "summary": ("summary", "resumo", "resumen", "text", "goal"),
    "details": ("details", "facts", "bullets", "evidence", "keypoints"),
}


@dataclass(slots=True)
class Reading:
    """`errors` are for the model, and mean that there is no `text`. `repairs` are for the operator."""

    text: str = ""
    errors: list[str] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    invented: list[str] = field(default_factory=list)

    def repaired(self, what: str) -> None:
        if what not in self.repairs:
            self.repairs.append(what)


def read_answer(answer: str, *, kind: SummaryKind, source: str, language: Language, limit: int) -> Reading:
    """`source` is the input that the model was given."""
    reading = Reading()
    answer = _without_thinking(answer[:MAX_ANSWER_CHARS], reading)
    fields = _fields(answer, kind, reading)
    if fields is None:
        keys = ", ".join(f'"{name}"' for name in FIELDS[kind])
        reading.errors.append(f"It holds no complete JSON object with the keys {keys}.")
        return reading
    bullets = _bullets(fields, kind, language, reading)
    if reading.errors:
        return reading
    kept = _grounded(bullets, Grounds(source), reading)
    if reading.dropped and not kept:
        reading.errors.append(f"It states ids that the text does not hold: {', '.join(reading.invented)}.")
    elif not kept and kind == "conversation":
        reading.errors.append('"summary" must not be empty.')
    reading.text = bullet_list(kept, limit)
    if len(reading.text) < sum(len(bullet) + 3 for bullet in kept) - 1:
        reading.repaired(gettext_noop("Shortened to the size limit"))
    return reading


def _without_thinking(answer: str, reading: Reading) -> str:
    if "<think>" not in answer and "</think>" not in answer:
        return answer.strip()
    reading.repaired(gettext_noop("Left out the model's thinking"))
    return answer.rpartition("</think>")[2].partition("<think>")[0].strip()


def _fields(answer: str, kind: SummaryKind, reading: Reading) -> JsonObject | None:
    for text in dict.fromkeys((answer, _TRAILING_COMMA.sub("", answer))):
        for found, is_alone in _objects(text):
            if fields := _named(found, kind):
                if text != answer:
                    reading.repaired(gettext_noop("Removed a comma before a closing bracket"))
                if not is_alone:
                    reading.repaired(gettext_noop("Took the JSON out of the text around it"))
                if found.keys() != FIELDS[kind].keys():
                    reading.repaired(gettext_noop("Matched keys that were missing or named differently"))
                return fields
    lines = [line for line in answer.splitlines() if line.strip()]
    if lines and all(map(_MARKER.match, lines)):
        reading.repaired(gettext_noop("Read a plain list of bullets"))
        return {list(FIELDS[kind])[-1]: lines}
    return None


def _objects(text: str) -> Iterator[tuple[JsonObject, bool]]:
    """Each object that starts in the text, nested ones too, and whether it is the whole text."""
    start = -1
    for _ in range(_MAX_STARTS):
        if (start := text.find("{", start + 1)) < 0:
            return
        try:
            found, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            continue
        yield found, end - start == len(text)


def _named(found: JsonObject, kind: SummaryKind) -> JsonObject:
    if len(found) == 1 and isinstance(next(iter(found.values())), dict):
        return {}  # A wrapper: the object inside it comes next.
    given = {"".join(filter(str.isalpha, fold(key))): value for key, value in found.items()}
    aliases = {name: next((alias for alias in _ALIASES[name] if alias in given), None) for name in FIELDS[kind]}
    return {name: given[alias] for name, alias in aliases.items() if alias}


def _bullets(fields: JsonObject, kind: SummaryKind, language: Language, reading: Reading) -> list[str]:
    bullets = []
    for name, value in fields.items():
        wants_list = FIELDS[kind][name]["type"] == "array"
        texts = _texts(value, wants_list)
        if texts is None:
            reading.errors.append(f'"{name}" must be {"a list of strings" if wants_list else "a string"}.')
            continue
        members = value if wants_list else [value]
        if not isinstance(members, list) or not all(isinstance(member, str) for member in members):
            reading.repaired(gettext_noop("Converted a value of the wrong type"))
        label = LABELS[language].get(name)
        bullets += [f"{label}: {text}" if label else text for text in texts]
    return list(dict.fromkeys(bullets))[:_MAX_BULLETS]


def _texts(value: Json, wants_list: bool) -> list[str] | None:
    """None when the value cannot be read as text without guessing."""
    members = value.splitlines() if isinstance(value, str) else value if isinstance(value, list) else [value]
    texts = []
    for member in members:
        parts = list(member.values()) if isinstance(member, dict) else [member]
        if any(isinstance(part, dict | list | bool) for part in parts):
            return None
        text = clean_text(", ".join(str(part) for part in parts if part is not None))
        text = text[marker.end() :] if (marker := _MARKER.match(text)) else text
        if fold(text).strip(" .…-") not in _NOTHING:
            texts.append(text)
    return [shortened(text, _BULLET_CHARS) for text in (texts if wants_list or not texts else ["; ".join(texts)])]


def _grounded(bullets: list[str], grounds: Grounds, reading: Reading) -> list[str]:
    kept = []
    for bullet in bullets:
        if missing := grounds.missing_from(bullet):
            reading.dropped.append(bullet)
            reading.invented += [value for value in missing if value not in reading.invented]
        else:
            kept.append(bullet)
    return kept
