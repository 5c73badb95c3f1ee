from collections.abc import Iterator

from memory.engine.context.block import LIST, Block, Offers, shortenable
from memory.engine.context.budget import BACKGROUND, ESSENTIAL, RELIED_ON, Offer, Part, Subject
from memory.engine.context.excerpts import shorten_text
from memory.engine.context.fields import own_fields
from memory.engine.context.open_items import is_open, state_of
from memory.engine.context.scene import Scene
from memory.engine.snapshot import CARRIED, PastCall
from memory.engine.values import Json, JsonObject, clip, compact, gettext_noop

_RECENT = 6
_ERROR_CHARS = 80


def build(scene: Scene, block: Part) -> Offers:
    actions = [call for call in reversed(scene.state.calls) if call.kind == "side_effect"]
    records = [record for record in scene.standings.values() if is_open(record, scene.clock.now)]
    # Of many, those that come soonest are likeliest to be asked about.
    records.sort(key=lambda record: record.when[:1])
    turn_to = {call.place: at for at, record in enumerate(records) for call in record.calls}
    for age, call in enumerate(actions):
        waiting = turn_to.get(call.place)
        if waiting is None and call.turn == CARRIED:
            continue
        is_current = waiting is not None and call.place in scene.standings
        ids = scene.action_ids[call.place]
        spoken = max([scene.focus.ids.get(fact.value, 0.0) for fact in ids], default=0.0)
        worth = _worth(call, age, waiting if is_current else None, spoken)
        row = _Entry(scene, block, call, is_current)
        subject = Subject("action", call.turn or None, call.name, call.position)
        yield Offer(worth, row.outcome(), subject)
        # What an action was given and returned, unless toolEvidence says so.
        detail = min(worth, RELIED_ON + 0.2) if is_current or age == 0 else min(worth, BACKGROUND + 0.7 * 0.95**age)
        yield Offer(detail, row.details(), limit=200, repeats=call.place)
        yield Offer(min(detail, BACKGROUND + 0.6 * 0.9**age), row.details(), limit=700, repeats=call.place)


def _worth(call: PastCall, age: int, waiting: int | None, spoken: float) -> float:
    """The latest action is essential, as are the next open ones. What is over gives way."""
    if age == 0:
        return ESSENTIAL + 0.7
    if waiting is not None:
        return ESSENTIAL + 0.1 if waiting < 3 else RELIED_ON + 0.9 * max(0.8**waiting, spoken)
    if call.status in ("error", "pending"):
        return BACKGROUND + 0.6 * 0.9**age
    return RELIED_ON + 0.55 * max(0.8**age, spoken) if age < _RECENT or spoken else BACKGROUND + 0.6 * 0.95**age


class _Entry:
    """Worded only when its turn comes, since a long thread has more actions than any context."""

    def __init__(self, scene: Scene, block: Part, call: PastCall, is_open: bool) -> None:
        self.scene, self.call, self.is_open = scene, call, is_open
        self.group = Part(block, (call.at, call.place), "{", "}")
        self._details: list[Part] = []

    def outcome(self) -> Iterator[Part]:
        call, clock = self.call, self.scene.clock
        told: JsonObject = {"earlierConversation": True} if call.turn == CARRIED else {"turn": call.turn}
        if not (stamp := clock.stamp(call.at)).startswith("today"):
            told["at"] = stamp
        told |= {"tool": clip(call.name, 80), "status": call.status}
        yield Part(self.group, 0, compact(told)[1:-1])
        ids: dict[str, list[str]] = {}
        for fact in self.scene.action_ids[call.place]:
            ids.setdefault(fact.key, []).append(fact.value)
        more: JsonObject = {"ids": {key: values[0] if len(values) == 1 else values for key, values in ids.items()}}
        if record := self.scene.standings.get(call.place):
            has_news = record.state != state_of(call)
            more |= {"open": self.is_open, "state": record.state if self.is_open or has_news else ""}
            more["when"] = clock.span(record.when) if self.is_open else ""
        more["error"] = shorten_text(call.memo.error, _ERROR_CHARS) if call.status == "error" else ""
        for at, (name, value) in enumerate(more.items(), 1):
            if value:
                yield Part(self.group, at, f'"{name}":{compact(value)}')

    def details(self) -> Iterator[Part]:
        if not self._details:
            call, record = self.call, self.scene.standings.get(self.call.place)
            said: list[Json] = [fact.value for fact in self.scene.action_ids[call.place]]
            if record and (self.is_open or record.state != state_of(call)):
                said.append(state_of(call))
            given = _without(call.memo.input, said)
            result = _without(call.memo.key_values, said + [value for _, value in own_fields(given)])
            told = {"input": given, "result": result if call.status != "error" else None}
            self._details = [
                shortenable(self.group, 10 + (name == "result"), name, value) for name, value in told.items() if value
            ]
        yield from self._details


def _without(record: Json, said: list[Json]) -> Json:
    if not isinstance(record, dict):
        return record
    return {key: value for key, value in record.items() if value not in said and str(value) not in said}


BLOCK = Block(
    "actionLedger",
    gettext_noop("The actions that the agent tried, how each one ended, and which are still open."),
    LIST,
    build,
)
