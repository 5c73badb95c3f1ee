"""All that a block may build from."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from memory.engine.context.clock import Clock
from memory.engine.context.corrections import corrected
from memory.engine.context.focus import read_focus
from memory.engine.context.ids import action_ids, credit_ids
from memory.engine.context.open_items import standings
from memory.engine.context.state import derive_state, unusable_results
from memory.engine.snapshot import Snapshot

if TYPE_CHECKING:
    # The settings import the registry of blocks, and the blocks import this.
    from memory.engine.settings import Settings

# Raise it whenever the same snapshot and settings would give other bytes: a replay reports the difference.
ENGINE_VERSION = 4


class Scene:
    def __init__(self, snapshot: Snapshot, settings: "Settings") -> None:
        # What is carried over joins the calls first, so that corrections reach it too.
        calls = {call.place: call for call in (*snapshot.outside.open_calls, *snapshot.calls)}
        self.uncorrected = snapshot
        self.snapshot = snapshot = corrected(replace(snapshot, calls=tuple(calls.values())))
        self.settings = settings
        self.clock = Clock(snapshot.now, settings.zone)
        self.state = state = derive_state(snapshot)
        self.focus = read_focus(state.turns, state.calls, snapshot.input)
        self.standings = standings(state.calls, self.clock)
        self.unusable = unusable_results(state.calls, snapshot.now, settings)
        # The calls whose results may be sent, and the turns that have words, both newest first.
        self.results = [call for call in reversed(state.calls) if call.place not in self.unusable]
        self.spoken = [turn for turn in reversed(state.turns) if turn.memo.messages]
        self.fixes = [c for c in snapshot.corrections if (c.target, c.action) == ("fact", "correct") and c.replacement]
        stale = {replaced.old for replaced in state.replaced} | {fix.value for fix in self.fixes}
        self.action_ids = action_ids(state.calls)
        self.calls_holding = Counter([value for call in state.calls for value in {f.value for f in call.memo.facts}])
        self.sources = credit_ids(state, stale)
