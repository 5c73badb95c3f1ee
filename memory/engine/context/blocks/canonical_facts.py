from collections import Counter
from collections.abc import Iterator

from memory.engine.context.block import Block, Offers, table
from memory.engine.context.budget import BACKGROUND, ESSENTIAL, RELIED_ON, Offer, Omission, Part, Subject
from memory.engine.context.focus import Focus
from memory.engine.context.id_rows import BEFORE_ALL, IdRow
from memory.engine.context.ids import Source, spoken_of
from memory.engine.context.scene import Scene
from memory.engine.context.state import given_ids
from memory.engine.snapshot import Fact
from memory.engine.values import clip, compact, fold, gettext_noop

_SHORT_LIST = 3
_RECENT_SOURCES = 14
_TRUST = {"output": 1.0, "user": 1.0, "attendant": 1.0, "document": 0.7, "input": 0.6, "assistant": 0.4}


def build(scene: Scene, block: Part) -> Offers:
    yield from _corrections(scene, block)
    elsewhere, winners = _in_the_ledger(scene), {replaced.new for replaced in scene.state.replaced}
    # Age is counted in turns that brought ids, so that small talk ages nothing.
    ages = {turn: age for age, turn in enumerate(dict.fromkeys([source.place[0] for source in scene.sources]))}
    newest = next((source.place for source in scene.sources if source.call), None)
    for at, source in enumerate(scene.sources):
        facts = [fact for fact in source.facts if fact.value not in elsewhere or fact.value in winners]
        if not facts:
            continue
        row, recency = IdRow(scene, block, source, 0), 0.8 ** ages[source.place[0]]
        subject = Subject("ids", source.place[0], source.name if source.call else "", source.place[1])
        # A result that is sent whole takes its ids over, except the newest few and one that has replaced another.
        is_main = source.place == newest and len(facts) <= _SHORT_LIST
        repeats = None if is_main or winners & {fact.value for fact in facts} else source.place
        is_close = at < _RECENT_SOURCES or _may_be_meant(facts, scene.focus)
        for worth, batch in _batches(scene, source, facts, recency, is_close=is_close).items():
            yield Offer(worth, row.parts(batch), subject, repeats=repeats)
        if source.call and source.call.kind == "read" and source.place not in scene.state.outdated:
            yield Offer(BACKGROUND + 0.6 + 0.2 * recency, row.key_values(source.call), repeats=source.place)
    yield Offer(BACKGROUND, _main_ids(scene, block, elsewhere - winners))


def _batches(
    scene: Scene, source: Source, facts: list[Fact], recency: float, *, is_close: bool
) -> dict[float, list[Fact]]:
    """One source's ids by their worth. An id is relied on if it stands among few, or was spoken of."""
    kinds = Counter([fact.key if "[" in fact.path else "" for fact in facts])
    asked = given_ids(source.call) if source.call else ()
    worths = []
    for fact, spoken in zip(facts, spoken_of(facts, scene.focus) if is_close else [0.0] * len(facts), strict=True):
        rarity = _rarity(fact, source, kinds[fact.key if "[" in fact.path else ""]) * (
            0.5 if fact.value in asked else 1
        )
        # An id that many calls share, such as the customer's, is likely to be passed to the next one too.
        shared = 0.15 * min(max(scene.calls_holding[fact.value] - 2, 0), 4) * (fact.origin == "output")
        worth = _TRUST[fact.origin] * (0.6 + 0.25 * recency + (0.5 + 0.25 * recency) * rarity + 1.5 * spoken + shared)
        # A row that says "not available" is seldom the one that is wanted.
        worths.append(worth * (0.87 if ", not " in fact.label else 1))
    batches: dict[float, list[Fact]] = {}
    best, winners = max(worths), {replaced.new for replaced in scene.state.replaced}
    for fact, own in zip(facts, worths, strict=True):
        # The record that was asked for goes with the first of its members.
        worth = best if fact.value in asked[:1] and "[" not in fact.path else own
        batches.setdefault(ESSENTIAL if fact.value in winners else _below_essential(worth), []).append(fact)
    return batches


def _rarity(fact: Fact, source: Source, alike: int) -> float:
    """1 for an id that stands alone, and near 0 for one row of a catalogue."""
    if "[" not in fact.path or (fact.path.endswith("]") and not fact.label):
        return min(6 / alike, 1)
    if source.call and source.call.kind == "side_effect":
        return 0.2 * min(3.5 / alike, 1)  # The rows that an action returns were mostly chosen before it.
    # A calendar lists other people's events, and free times that soon pass.
    return min(3.5 / alike, 1) * (0.4 if alike > 2 and source.call and source.call.memo.tells == "times" else 1)


def _below_essential(worth: float) -> float:
    """Keeps the order of high worths, while none reaches the next band."""
    return round(worth if worth < 1.7 else ESSENTIAL - 0.09 / (worth - 1.4), 2)


def _may_be_meant(facts: list[Fact], focus: Focus) -> bool:
    """A quick look at an older source, to spare weighing each of its ids."""
    names = fold(" ".join([fact.label for fact in facts]))
    return any(fact.value in focus.ids for fact in facts) or any(map(names.__contains__, focus.terms))


def _in_the_ledger(scene: Scene) -> set[str]:
    is_on = "actionLedger" in scene.settings.blocks
    return {fact.value for facts in scene.action_ids.values() for fact in facts if is_on}


def _main_ids(scene: Scene, block: Part, in_ledger: set[str]) -> Iterator[Part]:
    """With room to spare, what the latest actions made, so that the agent finds the main ids in one place."""
    made = [
        (source, [f for f in source.facts if f.value in in_ledger and f.origin == "output"]) for source in scene.sources
    ]
    for source, facts in [pair for pair in made if pair[1]][:2]:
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
