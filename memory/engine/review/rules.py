"""A project's own rules. Three kinds are checked at every save, and a sentence is left to the model review."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from functools import lru_cache
from itertools import islice
from typing import Annotated, Literal, TypeAlias

import msgspec

from memory.engine.findings.catalog import MAX_PER_RULE
from memory.engine.findings.check import at_call, at_turn
from memory.engine.findings.checks.rule_broken import CHECK
from memory.engine.records import Finding
from memory.engine.snapshot import PastCall
from memory.engine.values import Json, fold

MAX_RULES = 50
MAX_TEXT_CHARS = 500
MAX_HOURS = 24 * 365
QUOTES = '"“”'
# A save does bounded work, however long the reply.
_REPLY_CHARS = 20_000
RuleKind: TypeAlias = Literal["never_says", "only_after", "at_most_once", "sentence"]
NEEDED_FIELDS: dict[RuleKind, tuple[str, ...]] = {
    "never_says": ("text",),
    "only_after": ("tool", "after"),
    "at_most_once": ("tool",),
    "sentence": ("text",),
}
_ToolName = Annotated[str, msgspec.Meta(max_length=255)]


class Rule(msgspec.Struct, frozen=True, omit_defaults=True):
    id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{8}\Z")]
    kind: RuleKind
    # The sentence, or the phrases with one on each line.
    text: Annotated[str, msgspec.Meta(max_length=MAX_TEXT_CHARS)] = ""
    tool: _ToolName = ""
    after: _ToolName = ""
    # How far back an earlier call counts. 0 is the whole conversation.
    hours: Annotated[int, msgspec.Meta(ge=0, le=MAX_HOURS)] = 0

    def __post_init__(self) -> None:
        if not all(getattr(self, name).strip() for name in NEEDED_FIELDS[self.kind]):
            raise ValueError(f"a rule of the kind {self.kind} needs {' and '.join(NEEDED_FIELDS[self.kind])}")

    @property
    def phrases(self) -> list[str]:
        lines = (line.strip().strip(QUOTES).strip() for line in self.text.splitlines())
        return [line for line in lines if fold(line).strip()]


def looks_like_a_list(line: str) -> bool:
    """As one phrase, "cura, milagre" would never be found. Quotes say that it is one, and "R$ 0,00" is a number."""
    return (
        re.search(r"[,;](?!\d)|(?<!\d)[,;]", re.sub(rf"\A[{QUOTES}][^{QUOTES}]*[{QUOTES}]\Z", "", line.strip()))
        is not None
    )


def read_rules(stored: Json) -> list[Rule]:
    return msgspec.convert(stored, Annotated[list[Rule], msgspec.Meta(max_length=MAX_RULES)])  # type: ignore[no-any-return]


def broken_rules(
    rules: Sequence[Rule],
    *,
    turn: int,
    reply: str,
    calls: Sequence[PastCall],
    earlier: Callable[[], Sequence[PastCall]],
) -> list[Finding]:
    """`earlier` gives the conversation's calls before this turn. It costs a read, so it is asked only if needed."""
    said = fold(reply[:_REPLY_CHARS])
    found = (
        fault
        for rule in rules
        for fault in (_said(rule, turn, said) if rule.kind == "never_says" else _called(rule, calls, earlier))
    )
    return list(islice(found, MAX_PER_RULE))


def is_same_tool(typed: str, name: str) -> bool:
    """People type a node's name, "Gerar Cobrança", and n8n calls its tool `Gerar_Cobran_a`."""
    return typed == name or not _tool_keys(typed).isdisjoint(_tool_keys(name))


@lru_cache(maxsize=2000)
def _tool_keys(name: str) -> frozenset[str]:
    return frozenset({re.sub(r"[\W_]", "", fold(name)), re.sub(r"[^a-z0-9]", "", name.lower())} - {""})


def _said(rule: Rule, turn: int, said: str) -> Iterator[Finding]:
    if found := [phrase for phrase in rule.phrases if _phrase_pattern(phrase).search(said)]:
        details = {"variant": rule.kind, "rule": rule.id, "phrases": found}
        yield CHECK.found("", details, at_turn(turn, "reply"))


@lru_cache(maxsize=5000)
def _phrase_pattern(phrase: str) -> re.Pattern[str]:
    """Whole words, so that "cura" is not in "procura". A star after a word's first letters stands for any ending."""
    text = fold(phrase).strip()
    is_stem = re.search(r"\A[^*]*\w\*\Z", text) is not None
    text = text[:-1] if is_stem else text
    pattern = r"\s+".join(map(re.escape, text.split()))
    if text[0].isalnum():
        # Looking behind from after the first letter lets the search skip ahead to that letter.
        # In a reply that is JSON, a line ends with the letter of its escape.
        pattern = rf"{pattern[0]}(?:(?<![^\W_].)|(?<=\\[nrt].)){pattern[1:]}"
    return re.compile(pattern + (r"(?![^\W_])" if text[-1].isalnum() and not is_stem else ""))


def _called(rule: Rule, calls: Sequence[PastCall], earlier: Callable[[], Sequence[PastCall]]) -> Iterator[Finding]:
    details = {"variant": rule.kind, "rule": rule.id, "after": rule.after}
    for at, call in enumerate(calls):
        if not rule.tool or not is_same_tool(rule.tool, call.name):
            continue
        since = call.at - timedelta(hours=rule.hours)
        before = [one for one in (*earlier(), *calls[:at]) if not rule.hours or one.at >= since]
        if rule.kind == "only_after":
            if not any(one.status != "error" and is_same_tool(rule.after, one.name) for one in before):
                yield CHECK.found(call.name, details, at_call(call, "call"))
                return
        elif _ran(call) and (same := [one for one in before if _ran(one) and is_same_tool(rule.tool, one.name)]):
            yield CHECK.found(call.name, details, at_call(same[0], "first"), at_call(call, "again"))
            return


def _ran(call: PastCall) -> bool:
    """Trying again after a failure, or confirming after a preview, is not a second time."""
    return call.status not in ("error", "pending")
