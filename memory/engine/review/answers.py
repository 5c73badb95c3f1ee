"""Reading a model's review. A finding stands only if the turn really holds the words that it quotes."""

import re
import unicodedata
from dataclasses import dataclass

from memory.engine.records import Finding
from memory.engine.review.prompt import MAX_FINDINGS, RULE_BROKEN, Case
from memory.engine.values import Json, JsonObject, as_text, clip, embedded_json, fold, whole_number

# A letter or two, such as "a" or "de", are in any turn and prove nothing.
_LEAST_QUOTED_CHARS = 3
_QUOTE_CHARS = 300
_REASON_CHARS = 500
_ENTRIES_READ = 50
# A number is one word with its separators, so that "250" is not found in "1.250,00".
_WORD = re.compile(r"(?:[^\W_]|(?<=\d)[.,](?=\d))+")
_JSON = re.compile(r"[\[{].*[\]}]", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Verdict:
    findings: tuple[Finding, ...]
    dropped: int


def read_verdict(answer: str, case: Case) -> Verdict | None:
    """None if the answer is not a list of findings. Text or a fence around the JSON does no harm."""
    found = _JSON.search(answer[:20_000])
    value = embedded_json(found[0]) if found else None
    entries = value.get("findings") if isinstance(value, dict) else value
    if not isinstance(entries, list):
        return None
    read = [_finding(entry, case) if isinstance(entry, dict) else None for entry in entries[:_ENTRIES_READ]]
    distinct = {(fault.code, fault.details.get("rule"), fault.details["quote"]): fault for fault in read if fault}
    return Verdict(tuple(distinct.values())[:MAX_FINDINGS], read.count(None))


def _finding(entry: JsonObject, case: Case) -> Finding | None:
    code, quote, reason = (entry.get(name) for name in ("code", "quote", "reason"))
    if not (isinstance(quote, str) and isinstance(reason, str) and reason.strip()):
        return None
    details = {"reason": clip(" ".join(reason.split()), _REASON_CHARS)}
    if code == RULE_BROKEN:
        if not 1 <= (number := _rule_number(entry.get("rule"), case)) <= len(case.rules):
            return None
        details |= {"rule": case.rules[number - 1].id, "sentence": case.rules[number - 1].text}
    elif not case.codes:
        return None
    elif code not in case.codes:
        code = "other_fault"
    # The reply comes last, and is the likeliest to be meant.
    for line in reversed(case.lines):
        if words := _quoted(quote, line.text):
            details["quote"] = clip(words, _QUOTE_CHARS)
            # A model's reading is a guess, so it is never an error.
            return Finding(str(code), "warning", line.evidence.get("tool", ""), details, (line.evidence,))
    return None


def _rule_number(given: Json, case: Case) -> int:
    return whole_number(as_text(given)) or int(len(case.rules) == 1)


def _quoted(quote: str, text: str) -> str:
    """The text's own spelling of the quote. Models change case, accents, spaces and punctuation as they copy."""
    text = unicodedata.normalize("NFC", text)
    wanted, words = _WORD.findall(fold(quote)), list(_WORD.finditer(text))
    if sum(map(len, wanted)) < _LEAST_QUOTED_CHARS:
        return ""
    folded = [fold(word[0]) for word in words]
    for at, word in enumerate(folded):
        if word == wanted[0] and folded[at : at + len(wanted)] == wanted:
            return text[words[at].start() : words[at + len(wanted) - 1].end()]
    return ""
