from collections import Counter
from collections.abc import Iterator

from memory.engine.context.block import Block, Offers, table
from memory.engine.context.budget import BACKGROUND, ESSENTIAL, RELIED_ON, Offer, Omission, Part, Subject
from memory.engine.context.focus import Focus
from memory.engine.context.id_rows import BEFORE_ALL, IdRow
from memory.engine.context.ids import Source, spoken_of
from memory.engine.context.messages import FIRST_CHARS
from memory.engine.context.scene import Scene
from memory.engine.context.shortening import is_shortened
from memory.engine.context.state import given_ids
from memory.engine.snapshot import Fact
from memory.engine.values import clip, compact, fold, gettext_noop

_SHORT_LIST = 3
_RECENT_SOURCES = 10
_REPEATED_CHARS = 150
_TRUST = {"output": 1.0, "user": 1.0, "attendant": 1.0, "document": 0.7, "input": 0.6, "assistant": 0.4}


def build(scene: Scene, block: Part) -> Offers:
    yield from _corrections(scene, block)
    elsewhere, winners = _shown_elsewhere(scene), {replaced.new for replaced in scene.state.replaced}
    # Age is counted in turns that brought ids, so that small talk ages nothing.
    ages = {turn: age for age, turn in enumerate(dict.fromkeys([source.place[0] for source in scene.sources]))}
    for at, source in enumerate(scene.sources):
        facts = [fact for fact in source.facts if fact.value not in elsewhere or fact.value in winners]
        if not facts:
            continue
        row, recency = IdRow(scene, block, source, 0), 0.8 ** ages[source.place[0]]
        subject = Subject("ids", source.place[0], source.name if source.call else "", source.place[1])
        # A result that is sent whole takes its ids over, except one that has replaced another.
        repeats = source.place if winners.isdisjoint([fact.value for fact in facts]) else None
        is_close = at < _RECENT_SOURCES or _may_be_meant(facts, scene.focus)
        for worth, batch in _batches(source, facts, recency, scene.focus if is_close else None, winners).items():
            yield Offer(worth, row.parts(batch), subject, repeats=repeats)
        if source.call and source.call.kind == "read" and source.place not in scene.state.outdated:
            yield Offer(BACKGROUND + 0.6 + 0.2 * recency, row.key_values(source.call), repeats=repeats)
    yield Offer(BACKGROUND, _main_ids(scene, block, elsewhere - winners))


def _batches(
    source: Source, facts: list[Fact], recency: float, focus: Focus | None, winners: set[str]
) -> dict[float, list[Fact]]:
    """One source's ids by their worth. An id is relied on if it stands among few, or was spoken of."""
    kinds = Counter([fact.key if "[" in fact.path else "" for fact in facts])
    asked = given_ids(source.call) if source.call else ()
    worths = []
    for fact, spoken in zip(facts, spoken_of(facts, focus) if focus else [0.0] * len(facts), strict=True):
        rarity = _rarity(fact, source, kinds[fact.key if "[" in fact.path else ""]) * (
            0.5 if fact.value in asked else 1
        )
        worth = _TRUST[fact.origin] * (0.6 + 0.25 * recency + (0.5 + 0.25 * recency) * rarity + 1.5 * spoken)
        # A row that says "not available" is seldom the one that is wanted.
        worths.append(worth * (0.87 if ", not " in fact.label else 1))
    batches: dict[float, list[Fact]] = {}
    best = max(worths)
    for fact, own in zip(facts, worths, strict=True):
        # The record that was asked for goes with the first of its members.
        worth = best if fact.value in asked[:1] and "[" not in fact.path else own
        batches.setdefault(ESSENTIAL if fact.value in winners else _below_essential(worth), []).append(fact)
    return batches


def _rarity(fact: Fact, source: Source, alike: int) -> float:
    """1 for an id that stands alone, and near 0 for one row of a catalogue."""
    if "[" not in fact.path or (fact.path.endswith("]") and not fact.label):
        return min(6 / alike, 1)
    # The rows that an action returns were mostly chosen before it.
    return min(3.5 / alike, 1) * (1 if source.call and source.call.kind == "read" else 0.2)


def _below_essential(worth: float) -> float:
    """Keeps the order of high worths, while none reaches the next band."""
    return round(worth if worth < 1.7 else ESSENTIAL - 0.09 / (worth - 1.4), 2)


def _may_be_meant(facts: list[Fact], focus: Focus) -> bool:
    """A quick look at an older source, to spare weighing each of its ids."""
    names = fold(" ".join([fact.label for fact in facts]))
    return any(fact.value in focus.ids for fact in facts) or any(map(names.__contains__, focus.terms))


def _shown_elsewhere(scene: Scene) -> set[str]:
    """The ids that the ledger gives, and those in the customer's short messages."""
    shown: set[str] = set()
    if "actionLedger" in scene.settings.blocks:
        shown.update(fact.value for facts in scene.action_ids.values() for fact in facts)
    if "conversationFrame" in scene.settings.blocks:
        for turn in scene.spoken[: scene.settings.last_turns]:
            if all(len(message.text) < FIRST_CHARS - 50 for message in turn.memo.messages if message.role == "user"):
                shown.update([fact.value for fact in turn.memo.facts if fact.origin == "user"])
    return shown


def _main_ids(scene: Scene, block: Part, elsewhere: set[str]) -> Iterator[Part]:
    """With room to spare, the newest ids that other blocks hold, so that the agent finds the main ones in one place."""
    room, whole = _REPEATED_CHARS, {call.place for call in scene.results if not is_shortened(call.evidence or "")}
    for source in scene.sources:
        is_whole = source.place in whole and "toolEvidence" in scene.settings.blocks
        facts = [
            fact
            for fact in source.facts
            if (is_whole or fact.value in elsewhere)
            and fact.origin in ("output", "user", "document")
            and ("[" not in fact.path or len(source.facts) <= 2 * _SHORT_LIST)
        ]
        if facts and room > 0:
            room -= len(source.name) + sum([len(fact.value) + len(fact.label) + 10 for fact in facts])
            yield from IdRow(scene, block, source, 1).parts(facts)


def _corrections(scene: Scene, block: Part) -> Offers:
    for at, fix in enumerate({fix.replacement: fix for fix in scene.fixes}.values()):
        row = [fix.turn or None, "operator", {fix.key or "id": fix.replacement}]
        worth = ESSENTIAL + 0.4 if len(fix.replacement) <= 200 else RELIED_ON
        yield Offer(worth, [Part(block, (BEFORE_ALL, at), compact(row))], Subject("ids", position=at))
        yield Omission(BLOCK.name, f"id {clip(fix.value, 100)}", "superseded")
    for old in scene.state.replaced:
        yield Omission(BLOCK.name, f"id {old.old}", "superseded", old.old_turn, old.old_tool)
    for forgotten in scene.snapshot.corrections:
        if forgotten.action == "forget":
            name = BLOCK.name if forgotten.target == "fact" else "conversationFrame"
            yield Omission(name, forgotten.target, "forgotten", forgotten.turn or None)


BLOCK = Block(
    "canonicalFacts",
    gettext_noop("The current ids, each with the turn and the tool that it came from."),
    table("turn", "from", "values"),
    build,
)
