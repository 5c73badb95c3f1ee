"""Which actions are still open: a booking that lies ahead, an unpaid charge, an order on its way."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta

from msgspec import Struct

from memory.engine.context.clock import Clock
from memory.engine.context.fields import own_fields, role_of
from memory.engine.context.shortening import shorten
from memory.engine.context.state import given_ids
from memory.engine.facts.shapes import key_stem, key_words
from memory.engine.snapshot import PastCall, Place
from memory.engine.tools.kind import tool_action
from memory.engine.typed import payload_values
from memory.engine.values import Json, fold

# How long a record stays open with no news of it: one that waits for something, and an order that says nothing.
_WAITS_FOR, _ARRIVES_IN = timedelta(days=30), timedelta(days=3)
# A save need not know the zone that a later load will have.
_ANY_ZONE = timedelta(days=2)
_CARRIED_IDS, _CARRIED_INPUT_CHARS = 8, 400
WAITING = re.compile(
    r"pend|wait|aguard|esper|attesa|unpaid|overdue|vencid|atras|open|abert|abiert|process(?:ing|ando|amento)|prepar|"
    r"analis|separa|transit|transport|caminho|camino|rota|saiu|shipped|enviad|despach|out.for|\bn[aoe]\w?[ _]"
)
_OVER = re.compile(
    r"cancel|annull|delet|exclu|refund|estorn|reembols|return|devol|expir|reject|recus|fail|complet|conclu|finaliz|"
    r"done|closed|encerr|resolv|delivered|entregue|entregad[oa]\b|consegnat|realizad|atendid"
)
_CHARGE = re.compile(r"\b(?:pay|pag|cobr|charge|pix|invoice|fatura|boleto|billing type|checkout link)")
_ORDER = re.compile(r"\b(?:order|pedido|ordine|shipment|entrega|delivery)\b")


class Standing(Struct):
    """What is known by now of the record that an action made or changed."""

    # The latest action on it, and the ids that it goes by.
    call: PastCall
    ids: set[str]
    seen: datetime
    state: str = ""
    # When it takes place, from the first moment to the last.
    when: tuple[datetime, ...] = ()
    is_cancelled: bool = False
    # Every call that told of it.
    calls: tuple[PastCall, ...] = ()

    def open_until(self) -> datetime | None:
        state, names = fold(self.state), " ".join(" ".join(key_words(call.name)) for call in self.calls)
        waits = WAITING.search(state) is not None
        if self.is_cancelled or (_OVER.search(state) and not waits):
            return None
        ends = [self.when[-1].replace(hour=23, minute=59)] if self.when else []
        if _CHARGE.search(names) and (waits or not state):
            return self.seen + _WAITS_FOR
        keys = " ".join(" ".join(key_words(key)) for key in self.call.memo.key_values)
        if _CHARGE.search(names):
            return None
        if _ORDER.search(f"{names} {keys}"):
            return max([*ends, self.seen + (_WAITS_FOR if waits else _ARRIVES_IN)])
        return ends[0] if ends else self.seen + _WAITS_FOR if waits else None

    def learn(self, call: PastCall, clock: Clock) -> None:
        self.seen, self.calls = call.at, (*self.calls, call)
        self.state = state_of(call) or self.state
        if call.kind == "side_effect":
            self.call, self.is_cancelled = call, tool_action(call.name) == "cancel"
        # What an action was asked for stands in for a result that does not repeat it.
        told = [call.memo.key_values, call.memo.input if call.kind == "side_effect" else None]
        then = call.at.astimezone(clock.zone)
        self.when = next(filter(None, (moments_in(payload, then) for payload in told)), self.when)


def standings(calls: Sequence[PastCall], clock: Clock) -> dict[Place, Standing]:
    """By the latest action on it, each record that may still be open or that a later call told of."""
    records: list[Standing] = []
    for call in calls:
        may_be_open = _opens(call) and (call.open_until is None or call.open_until > clock.now)
        if not (records or may_be_open) or call.status in ("error", "pending"):
            continue
        own, given = own_ids(call), given_ids(call)
        record = _record_of(call, own, given, records)
        if record is None and may_be_open:
            records.append(record := Standing(call, {*own} or {*given[:1]}, call.at))
        if record:
            record.learn(call, clock)
    return {record.call.place: record for record in records}


def is_open(record: Standing, now: datetime) -> bool:
    until = record.open_until()
    return until is not None and until > now


def open_until(call: PastCall) -> datetime:
    """The latest that a call's record could be open, in any time zone. A load looks no further back for it."""
    record = Standing(call, set(), call.at)
    if call.status in ("success", "unknown") and _opens(call):
        record.learn(call, Clock(call.at, UTC))
    until = record.open_until() if record.calls else None
    return until + _ANY_ZONE if until else call.at


def trimmed(call: PastCall) -> PastCall:
    """Enough to carry a record over. It is stored with every load for as long as the record is open."""
    own = [fact for fact in call.memo.facts if "[" not in fact.path][:_CARRIED_IDS]
    given = shorten(call.memo.input, _CARRIED_INPUT_CHARS)
    return replace(call, input_hash="", memo=replace(call.memo, input=given, facts=tuple(own)))


def own_ids(call: PastCall) -> list[str]:
    """The first id in its result, and any other that names no second thing, such as a `code` beside the `id`."""
    facts = [fact for fact in call.memo.facts if fact.origin == "output" and "[" not in fact.path]
    given = given_ids(call) if call.kind == "side_effect" else ()
    if len(facts) > 1 and facts[0].value in given and tool_action(call.name) in ("create", "book", "pay"):
        facts = [fact for fact in facts if fact.value not in given] or facts
    return [fact.value for at, fact in enumerate(facts) if at == 0 or not key_stem(fact.key)]


def state_of(call: PastCall) -> str:
    told = call.memo.key_values.items()
    return next((value for key, value in told if isinstance(value, str) and role_of(key, value) == "state"), "")


def moments_in(record: Json, then: datetime) -> tuple[datetime, ...]:
    """The days that a record is about, in order, each with its hour or else at midnight. `then` is local."""
    fields = {key: value for key, value in own_fields(record) if key == "text" or role_of(key, value) == "date"}
    values = payload_values(list(fields.values()), then) if fields else []
    hours = [value for value in values if value.kind == "hour"]
    moments = []
    for day in (value for value in values if value.kind == "day"):
        hour = next((hour for hour in hours if hour.text == day.text), hours[0] if hours else None)
        moments.append(datetime.combine(day.readings[0], hour.readings[0] if hour else time(), then.tzinfo))
    return tuple(sorted(moments))


def _opens(call: PastCall) -> bool:
    """A message that was sent leaves nothing open, though it may hold a date and be `PENDING`."""
    if call.kind != "side_effect" or any(key.endswith("fromMe") for key in call.memo.key_values):
        return False
    return (
        tool_action(call.name) not in ("send", "transfer") or _CHARGE.search(" ".join(key_words(call.name))) is not None
    )


def _record_of(call: PastCall, own: list[str], given: Sequence[str], records: list[Standing]) -> Standing | None:
    """The record that a call returned, else the one that it was given, unless it made something else for that one."""
    makes_another = bool(own) and tool_action(call.name) not in ("cancel", "change", "edit")
    for ids in (own[:1], () if makes_another or call.kind == "side_effect" and not _opens(call) else given):
        for record in reversed(records) if ids else ():
            if not record.ids.isdisjoint(ids):
                return record
    return None
