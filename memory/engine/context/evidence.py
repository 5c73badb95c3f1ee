"""toolEvidence: recent calls with their results, the most useful ones whole."""

from datetime import timedelta
from itertools import accumulate

import msgspec
from msgspec import Struct

from memory.engine.context.budget import Omission, Reason, Sheet
from memory.engine.context.canonical import CanonicalFacts
from memory.engine.context.focus import Focus
from memory.engine.context.shortening import fair_shares, is_shortened, says_nothing, shorten
from memory.engine.context.state import State, call_cells, cells_with_input, clock, utc_day
from memory.engine.context.weights import weigh
from memory.engine.settings import Settings
from memory.engine.snapshot import PastCall, Snapshot
from memory.engine.values import compact

BLOCK = "toolEvidence"
_LEAST_OUTPUT = 120
_MAX_SHORTENED = 10
# An input up to this size is always sent whole.
SHORT_INPUT_CHARS = 160


class _Result(Struct):
    call: PastCall
    output: str
    # The row up to its output.
    opening: str
    size: int
    weight: float = 1.0


def unusable_results(state: State, snapshot: Snapshot, settings: Settings) -> dict[tuple[int, int], Reason]:
    """The calls whose results no budget would admit, and why."""
    newest_first = state.calls[::-1]
    reasons: dict[tuple[int, int], Reason] = {call.place: "window" for call in newest_first[settings.last_tools :]}
    answered: set[tuple[str, str, str]] = set()
    time_to_live = timedelta(seconds=settings.tool_ttl_seconds)
    for call in newest_first[: settings.last_tools]:
        # With no input there is no telling that two calls asked the same, unless they got the same.
        question = (call.name, call.input_hash, "" if call.memo.input else call.evidence or "")
        if call.evidence is None:
            reasons[call.place] = "window"
        elif snapshot.now - call.at > time_to_live:
            reasons[call.place] = "expired"
        elif question in answered and (call.kind == "read" or call.status == "pending"):
            reasons[call.place] = "superseded"
        elif call.status in ("success", "pending"):
            answered.add(question)
    return reasons


class Evidence:
    def __init__(self, sheet: Sheet, state: State, focus: Focus, snapshot: Snapshot, settings: Settings) -> None:
        self.sheet = sheet
        self.state = state
        self.focus = focus
        self.today = utc_day(snapshot.now)
        self.unusable = unusable_results(state, snapshot, settings)
        usable = [call for call in state.calls[::-1][: settings.last_tools] if call.place not in self.unusable]
        self.results = []
        for call in usable:
            output, opening = call.evidence or "null", self._opening(call, call_cells(call))
            self.results.append(_Result(call, output, opening, len(opening) + len(output) + 2))
        self.shown: set[tuple[int, int]] = set()
        self.whole: set[tuple[int, int]] = set()

    def add(self, chars: int, facts: CanonicalFacts) -> None:
        """Shares `chars` by weight. A result that is sent whole takes its ids over from canonicalFacts."""
        if not self.sheet.is_on(BLOCK):
            return
        floor = self.sheet.floor(chars)
        whole, partial = self._plan(self.sheet.room - floor - self.sheet.opening_cost(BLOCK), facts)
        for result in whole:
            self._put_whole(result, facts)
        for at, result in enumerate(partial):
            rest = partial[at:]
            room = self.sheet.room - floor - self.sheet.opening_cost(BLOCK)
            share = fair_shares([r.size for r in rest], room, [r.weight for r in rest])[0]
            if share + facts.cost_of(result.call.place) >= result.size:
                self._put_whole(result, facts)
            else:
                self._put_shortened(result, share)
                facts.hand_over(result.call.place, self.sheet.get(BLOCK, result.call.place))

    def crowded_out(self) -> list[PastCall]:
        """The reads that only the budget kept out."""
        calls = (result.call for result in self.results) if self.sheet.is_on(BLOCK) else ()
        return [call for call in calls if call.kind == "read" and call.place not in self.shown]

    def with_changed_values(self) -> list[PastCall]:
        """The reads whose amounts, dates or state differ from an earlier answer to the same question."""
        if "superseded" not in self.unusable.values():
            return []
        older = (call for call in self.state.calls if self.unusable.get(call.place) == "superseded")
        before = {(call.name, call.input_hash): call.memo.key_values for call in older if call.memo.input}
        reads = (result.call for result in self.results if result.call.kind == "read")
        return [c for c in reads if before.get((c.name, c.input_hash), c.memo.key_values) != c.memo.key_values]

    def omissions(self) -> list[Omission]:
        reason, unusable = self.sheet.why_not(BLOCK), self.unusable
        cut = [r.call for r in self.results if r.call.place not in self.whole or is_shortened(r.output)]
        return [
            *[Omission(BLOCK, "result", reason, call.turn, call.name, call.place in self.shown) for call in cut],
            *[
                Omission(BLOCK, "result", why, call.turn, call.name)
                for call in reversed(self.state.calls)
                if (why := unusable.get(call.place))
            ],
        ]

    def _plan(self, room: int, facts: CanonicalFacts) -> tuple[list[_Result], list[_Result]]:
        """Drops the lightest results until each of the others has a share worth reading."""
        if sum([result.size for result in self.results]) <= room:
            return self.results, []
        weights = weigh([result.call for result in self.results], self.state, self.focus)
        for result, weight in zip(self.results, weights, strict=True):
            result.weight = weight
        self.results.sort(key=lambda result: -result.weight)
        # With room to spare, a few results told well are worth more than many scraps.
        least = max(_LEAST_OUTPUT, min(room // 6, 700))
        # Even at their least, the results past this point would need the room twice over.
        needs = accumulate(min(result.size, least) for result in self.results)
        results = self.results[: sum([need <= 2 * room for need in needs])]
        sizes = [max(result.size - facts.cost_of(result.call.place), 1) for result in results]
        while results:
            shares = fair_shares(sizes, room, [result.weight for result in results])
            cut = [at for at, share in enumerate(shares) if share < sizes[at]]
            starved = [at for at in cut if shares[at] < min(len(results[at].opening), 220) + least]
            if not starved and len(cut) <= _MAX_SHORTENED:
                return [r for at, r in enumerate(results) if at not in cut], [results[at] for at in reversed(cut)]
            surplus = starved or cut[_MAX_SHORTENED:]
            if starved == [0] and len(results) > 1:
                # Small results that weigh less must not starve the one that weighs most.
                surplus = list(range(1, len(results)))
            for at in reversed(surplus[len(surplus) * 2 // 3 :]):
                del results[at], sizes[at]
        return [], []

    def _opening(self, call: PastCall, cells: str) -> str:
        return f'[{call.turn},"{clock(call, self.today)}",{cells},'

    def _put_whole(self, result: _Result, facts: CanonicalFacts) -> None:
        place = result.call.place
        if result.size - 1 <= self.sheet.space(BLOCK, place) + facts.cost_of(place):
            if not is_shortened(result.output):
                facts.cover(place)
            if self.sheet.put(BLOCK, place, f"{result.opening}{result.output}]"):
                self.shown.add(place)
                self.whole.add(place)

    def _put_shortened(self, result: _Result, share: int) -> None:
        call = result.call
        opening = self._opening(
            call, cells_with_input(call, shorten(call.memo.input, max(SHORT_INPUT_CHARS, share // 4)))
        )
        output = shorten(msgspec.json.decode(result.output), share - len(opening) - 2, self.focus.terms)
        if not says_nothing(output) and self.sheet.put(BLOCK, call.place, f"{opening}{compact(output)}]"):
            self.shown.add(call.place)
