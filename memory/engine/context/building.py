"""Building a context. `_Builder.fill` is the order in which things are kept, and so the reverse of the cuts."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter

import msgspec

from memory.engine.context.background import Background
from memory.engine.context.budget import Omission, Sheet, render
from memory.engine.context.canonical import CanonicalFacts
from memory.engine.context.conversation import Conversation
from memory.engine.context.corrections import corrected
from memory.engine.context.evidence import Evidence
from memory.engine.context.focus import read_focus
from memory.engine.context.ledger import Ledger
from memory.engine.context.state import derive_state
from memory.engine.context.state_blocks import Views
from memory.engine.intent import Intent
from memory.engine.settings import Settings
from memory.engine.snapshot import Snapshot
from memory.engine.values import JsonObject

# Raise it whenever the same snapshot and settings would give other bytes: a replay reports the difference.
ENGINE_VERSION = 3
MAX_LEFT_OUT = 60
MAX_LATEST_IDS = 10
_BUDGET_NOTE_CHARS = 44
# While a context is this small, ids and an extractive summary may repeat other blocks. Past it, only the main ids do.
_SMALL_CONTEXT = 2_500
_INDEX_CHARS = 220


@dataclass(frozen=True, slots=True)
class Context:
    text: str
    manifest: JsonObject
    intent: Intent
    # What it was built from, with the operators' corrections applied.
    snapshot: Snapshot


def build_context(snapshot: Snapshot, settings: Settings) -> Context:
    builder = _Builder(corrected(snapshot), settings)
    omissions = builder.fill()
    blocks = builder.sheet.blocks()
    listed = [omission for omission in omissions if omission.reason != "window"][:MAX_LEFT_OUT]
    listed += islice((omission for omission in omissions if omission.reason == "window"), MAX_LEFT_OUT - len(listed))
    manifest = {
        "blocks": {name: len(text) for name, text in blocks.items()},
        "leftOut": msgspec.to_builtins(listed),
        "leftOutCount": len(omissions),
        "leftOutByReason": dict(Counter(map(attrgetter("reason"), omissions))),
        "latestIds": builder.facts.latest(MAX_LATEST_IDS),
        "intent": builder.state.intent,
        "maxChars": settings.budget,
        "lastTurns": settings.last_turns,
        "lastTools": settings.last_tools,
        "toolTtlSeconds": settings.tool_ttl_seconds,
    }
    return Context(render(blocks), manifest, builder.state.intent, builder.snapshot)


class _Builder:
    def __init__(self, snapshot: Snapshot, settings: Settings) -> None:
        self.snapshot = snapshot
        self.sheet = sheet = Sheet(settings)
        self.state = state = derive_state(snapshot)
        focus = read_focus(state, snapshot.input)
        self.conversation = Conversation(sheet, state.turns, settings.last_turns)
        self.ledger = Ledger(sheet, state.calls)
        self.facts = CanonicalFacts(sheet, state, focus, snapshot.corrections)
        self.evidence = Evidence(sheet, state, focus, snapshot, settings)
        self.background = Background(sheet, snapshot, settings)
        self.views = Views(sheet, state, snapshot)

    def fill(self) -> list[Omission]:
        self._add_essentials()
        self._add_diagnostics()
        held_back = min(_BUDGET_NOTE_CHARS, self.sheet.room) if self.sheet.is_on("budget") else 0
        self.sheet.room -= held_back
        self._add_substance()
        self._add_rest()
        self.sheet.room += held_back
        omissions = self._omissions()
        self._add_budget_note(omissions)
        return omissions

    def _add_essentials(self) -> None:
        share = self.sheet.share
        self.views.add_warning()
        self.conversation.add_latest(max(share(0.2), 190))
        self.ledger.add(share(0.2))
        self.background.add_pins(max(share(0.15), 150))
        self.facts.add_corrections(max(share(0.1), 150))
        self.background.add_profile(max(share(0.1), 100))
        self.views.add_urgent(max(share(0.15), 200))
        self.facts.elsewhere = self.ledger.ids | self.conversation.shown_ids()
        self.facts.add(max(share(0.1), 1_300))

    def _add_substance(self) -> None:
        sheet, share = self.sheet, self.sheet.share
        # What a small budget would spend on older messages is better spent on results.
        spare = max(sheet.budget - 4_000, 0)
        self.conversation.add_latest_words_of_user()
        self.ledger.add(share(0.1))
        self.views.add_working_memory(share(0.05))
        self.background.add_knowledge(share(0.25))
        if self._summary_adds_something():
            self.background.add_summary(share(0.15))
        self.conversation.add(share(0.1) + spare // 8, each=max(share(0.05), 200))
        self.conversation.add(spare // 4)
        self.background.add_highlights(share(0.1), self.conversation.shows)
        self.facts.cover_messages(self.conversation.whole)
        self.evidence.add(sheet.room - spare // 8, self.facts)

    def _add_rest(self) -> None:
        sheet = self.sheet
        expired = [*self.evidence.unusable.values()].count("expired")
        if is_roomy := sheet.budget > 4_000:
            self.views.add_rest(self.evidence.shown, expired)
        self.ledger.add_details(sheet.room // 3, self.evidence.shown)
        self.facts.add_key_values(sheet.room // 3, self.evidence.crowded_out())
        self.conversation.add_digests(sheet.room // 3 if self.conversation.older else 0)
        self.conversation.add(sheet.room)
        self.conversation.drop_digests_of_shown()
        self.ledger.add(sheet.room)
        self.facts.cover_messages(self.conversation.whole)
        self.facts.elsewhere |= self.ledger.ids
        self.facts.add(sheet.room)
        self.background.add_pins(sheet.room)
        self.background.add_profile(sheet.room)
        self.background.add_knowledge(sheet.room)
        self._add_rest_of_summary()
        if not is_roomy:
            self.views.add_working_memory(sheet.room)
            self.views.add_rest(self.evidence.shown, expired)
        self.facts.add_index(max(self._room_for_repeats(), _INDEX_CHARS))
        self.facts.add_key_values(_INDEX_CHARS, self.evidence.with_changed_values(), new_rows=True)
        self.conversation.add_workflow(self.state.calls, self.evidence.shown)
        self.conversation.add_digests(sheet.room)
        if sheet.get("decisionState", ("conflicts",)):
            sent = "".join(text for name, text in sheet.blocks().items() if name != "decisionState")
            self.views.add_conflicts(lambda value: value in sent or value in self.snapshot.input)

    def _add_rest_of_summary(self) -> None:
        summary, conversation = self.snapshot.summary, self.conversation
        is_repeat = not self._summary_adds_something() and len(conversation.whole) == len(conversation.window)
        if summary and is_repeat and len(summary.text) > self._room_for_repeats():
            self.background.pass_over_summary()
        else:
            self.background.add_summary(self.sheet.room)

    def _room_for_repeats(self) -> int:
        return _SMALL_CONTEXT - (self.sheet.budget - self.sheet.room)

    def _summary_adds_something(self) -> bool:
        summary = self.snapshot.summary
        return summary is not None and (summary.source != "extractive" or bool(self.conversation.older))

    def _add_diagnostics(self) -> None:
        if self.sheet.is_on("diagnostics"):
            read = {"engine": ENGINE_VERSION, "turnsRead": len(self.state.turns), "callsRead": len(self.state.calls)}
            for name, value in read.items():
                self.sheet.put_field("diagnostics", name, value)

    def _omissions(self) -> list[Omission]:
        return [
            *self.background.omissions(),
            *self.conversation.omissions(),
            *self.ledger.omissions(),
            *self.evidence.omissions(),
            *self.facts.omissions(),
            *self.views.omissions(),
        ]

    def _add_budget_note(self, omissions: list[Omission]) -> None:
        cuts = Counter(["shortened" if cut.shortened else "leftOut" for cut in omissions if cut.reason == "budget"])
        for name, count in cuts.items():
            self.sheet.put_field("budget", name, count)
