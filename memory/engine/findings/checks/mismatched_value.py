import re
from collections.abc import Iterator
from datetime import date
from itertools import product

from memory.engine.findings.amounts import add_up, is_a_slip, is_worked_out, is_written
from memory.engine.findings.asides import is_an_aside, is_another_amount, sentence_around, words_near
from memory.engine.findings.check import Check, at_call, at_reply, at_turn
from memory.engine.findings.evidence import sources
from memory.engine.findings.review import History, MadeCall, Turn
from memory.engine.languages import plain, says, stems
from memory.engine.records import Finding
from memory.engine.tools.kind import tool_action
from memory.engine.typed import Value, of_kind, payload_values, spoken_values
from memory.engine.typed.value import ValueKind
from memory.engine.values import clip, gettext_noop

_MAX_CALLS = 20
_MAX_VALUES = 12
# In cents. A smaller number under `total` or `rate` is mostly a count or a percentage.
_LEAST_AMOUNT = 1_000
_KINDS: tuple[ValueKind, ...] = ("day", "hour", "amount")
# What was said, what the tool has in its place, and that tool's call.
_Mismatches = Iterator[tuple[Value, Value, MadeCall]]


def mismatched_values(turn: Turn, history: History) -> Iterator[Finding]:
    """At most one, since a wrong day usually brings a wrong weekday and hour with it."""
    done = [call for call in turn.done[:_MAX_CALLS] if tool_action(call.past.name) not in ("send", "transfer")]
    for variant, mismatches in (
        ("", _reply_against_actions(turn, done, history)),
        ("asked", _customer_against_actions(turn, done, history)),
        ("utc", _utc_taken_for_local(turn, history)),
        ("told", _reply_against_results(turn, history)),
    ):
        for said, real, call in mismatches:
            details = {"said": _shown(said), "real": _shown(real), "variant": variant}
            message = at_turn(turn.number, "message")
            evidence = (
                message if variant == "asked" else at_reply(turn, sentence_around(said, turn)),
                at_call(call.past, "call"),
            )
            # Only the first kind is solid: a price or a time may also come from the agent's instructions.
            yield CHECK.found(call.past.name, details, *evidence, is_guess=call.is_guess or bool(variant))
            return


def _reply_against_actions(turn: Turn, done: list[MadeCall], history: History) -> _Mismatches:
    """What an action did is missing from the reply, and the reply has a value of that kind that no action has."""
    for kind in _KINDS if done else ():
        said = of_kind(kind, turn.said)
        mains = [(call, _main_values(call, kind)) for call in done] if said else []
        # One hour in a reply is the start, and a refund's record also holds the whole payment.
        is_strict = len(said) == 1 and (kind != "amount" or tool_action(done[0].past.name) == "refund")
        every = [
            value for call, main in mains for value in (main if is_strict and main else of_kind(kind, call.values))
        ]
        stray = [value for value in said if not value.is_among(every) and not is_an_aside(value, turn)]
        stray = [value for value in stray if kind != "amount" or not is_another_amount(value, turn, history)]
        if stray and not (kind == "amount" and add_up(every, said, turn)):
            yield from (
                (stray[0], main[0], call) for call, main in mains if main and not any(v.is_among(said) for v in main)
            )
    # The customer may have named the thing as the tool does, where the reply only repeats the number.
    numbers = {int(number) for number in re.findall(r"(?<![\d/:.,])\d{1,3}(?![\d/:]|[.,]\d)", turn.plain_reply) if done}
    for count in of_kind("quantity", [*turn.said, *turn.heard]) if numbers else ():
        is_given = any(re.search(rf"(?<![\d/:.,-]){count.readings[0][0]}(?![\d/:-])", str(call.input)) for call in done)
        same = [] if is_given else _counts_of(count, done)
        if same and count.readings[0][0] in numbers and all(value.readings[0][0] not in numbers for value, _ in same):
            yield count, *same[0]


def _customer_against_actions(turn: Turn, done: list[MadeCall], history: History) -> _Mismatches:
    """The reply does not say, and the action differs from what the customer asked for or agreed to."""
    message = plain(turn.input[:1000])
    is_plain = "?" not in message and not says("talk.bound", message) and not says("grammar.negation", message, "pt")
    for call in done[: len(done) == 1]:
        for kind in _KINDS[:2] if is_plain and tool_action(call.past.name) == "book" else ():
            heard, main = of_kind(kind, turn.heard), _main_values(call, kind)
            is_ahead = kind == "hour" or any(max(day.readings, default=date.min) > turn.at.date() for day in heard)
            if len(heard) == 1 and main and is_ahead and not heard[0].is_among([*main, *turn.said]):
                yield heard[0], main[0], call
    for call, given in [(call, amounts[0]) for call in done if (amounts := _given_amounts(call))]:
        agreed = next(filter(None, (of_kind("amount", _just_spoken(turn, history, back)) for back in (1, 2, 3))), [])
        fetched = [value for other in turn.calls[: call.past.position] for value in other.values]
        # An older figure will do, unless the reply is silent and the last total that was named has replaced it.
        is_replaced = not of_kind("amount", turn.said) and says("talk.total", _last_reply(history))
        is_known = not is_replaced and is_written(given, sources(turn, history, before=call.past.position))
        if not agreed or is_known or given.is_among([*turn.said, *agreed, *fetched]) or add_up([given], agreed, turn):
            continue
        if not is_worked_out(given, turn, history, is_a_total=not is_replaced):
            yield min(agreed, key=lambda value: abs(value.readings[0] - given.readings[0])), given, call


def _last_reply(history: History) -> str:
    return plain(" ".join(message.text[:1000] for past in history.turns()[-1:] for message in past.memo.messages))


def _utc_taken_for_local(turn: Turn, history: History) -> _Mismatches:
    """The reply reads out an hour as a result wrote it in UTC, and no result has that hour in the customer's zone."""
    said = of_kind("hour", turn.said) if turn.at.utcoffset() else []
    calls = (turn.lookups[:_MAX_CALLS] or history.whole_calls()[-3:]) if said else []
    hours = [(value, call) for call in calls for value in of_kind("hour", call.values)]
    if hours and not any(value.is_among([*(hour for hour, _ in hours), *turn.heard]) for value in said):
        for value, (hour, call) in product(said, hours):
            if re.search(rf"[T ]{value.readings[0]:%H:%M}[\d:.]*(?:Z|\+00)", hour.text) and not value.is_among(
                _just_spoken(turn, history, 6)
            ):
                yield value, hour, call


def _reply_against_results(turn: Turn, history: History) -> _Mismatches:
    """The reply has a value that nothing gave, where a tool gave one for the same thing."""
    calls = [*turn.lookups, *turn.done][:_MAX_CALLS]
    for value in [value for value in turn.said if value.kind not in ("code", "link")][:_MAX_VALUES]:
        if value.is_among([*turn.heard, *(v for call in calls for v in call.values)]) or is_an_aside(value, turn):
            continue
        if value.kind == "amount" and not is_written(value, sources(turn, history)):
            yield from _amounts_for_the_same(value, turn, history)
        elif value.kind != "amount" and len(calls) == len(turn.lookups) == 1 and any(map(str.isdigit, value.text)):
            told = _main_values(calls[0], value.kind) if value.kind != "quantity" else _days_counted(value, calls[0])
            # A calendar lists the busy hours, from which the agent works out the free ones.
            is_one_record = len({other.readings for other in told}) <= 2 and not isinstance(calls[0].result, list)
            is_left_out = told and not any(other.is_among(turn.said) for other in told)
            if is_one_record and is_left_out and not value.is_among(_just_spoken(turn, history, 6)):
                yield value, told[0], calls[0]


def _amounts_for_the_same(value: Value, turn: Turn, history: History) -> _Mismatches:
    label = re.split(r"[\n.!?]\s|[$€£] ?\d", turn.plain_reply[: value.start])[-1][-60:]
    about, said, own = stems(label), of_kind("amount", turn.said), [*turn.lookups, *turn.done][:_MAX_CALLS]
    for call in (*own, *reversed(history.whole_calls())):
        is_new = any(call is other for other in own)
        amounts = [v for v in of_kind("amount", call.values) if v.readings[0] > _LEAST_AMOUNT and not v.is_among(said)]
        slips = [other for other in amounts if is_a_slip(value, other)]
        named = [other for other in amounts if len(about & stems(other.about)) >= (1 if is_new else 2)]
        # A lookup made for this reply, with one figure that the reply leaves out, is where it should have come from.
        same = slips or named or (amounts if is_new and len(amounts) == 1 and call.past.kind == "read" else [])
        is_a_row = (
            bool(named) and is_new and len(said) > 1 and not says("talk.total", f"{label} {words_near(value, turn)}")
        )
        if same and not is_worked_out(value, turn, history, is_a_total=not is_a_row):
            yield value, max(same, key=lambda other: len(about & stems(other.about))), call


def _main_values(call: MadeCall, kind: ValueKind) -> list[Value]:
    """When it takes place, or how much it is for. A title or a note counts only when no field says."""
    values = [value for value in of_kind(kind, call.values) if not says("keys.note", value.key)]
    if kind == "amount":
        told = list(filter(_is_the_amount, values))
        # A record with many figures, such as an order with its lines and payments, has no one amount.
        return _given_amounts(call) or (told if len({value.readings for value in told}) <= 2 else [])
    values = [value for value in values if not says("keys.content", value.key)] or values
    is_ahead = kind == "hour" or any(max(day.readings, default=date.min) >= call.past.at.date() for day in values)
    return [value for value in values if is_ahead and not says("keys.end", value.key)]


def _given_amounts(call: MadeCall) -> list[Value]:
    return list(filter(_is_the_amount, of_kind("amount", payload_values(call.input, call.past.at))))


def _is_the_amount(value: Value) -> bool:
    is_prose = not value.text[0].isdigit() and says("keys.words", value.key or "text")
    is_deep = value.key.count(" ") > 1 or says("keys.lines", value.key)
    return value.readings[0] >= _LEAST_AMOUNT and not is_deep and (is_prose or says("keys.main_amount", value.key))


def _counts_of(said: Value, calls: list[MadeCall]) -> list[tuple[Value, MadeCall]]:
    counts = ((value, call) for call in calls for value in of_kind("quantity", call.values))
    return [(value, call) for value, call in counts if said.readings[0][1] in {noun for _, noun in value.readings}]


def _days_counted(said: Value, call: MadeCall) -> list[Value]:
    is_short = len(call.past.evidence or "") < 500
    return [value for value, _ in _counts_of(said, [call]) if said.readings[0][1] == "days" and is_short]


def _just_spoken(turn: Turn, history: History, turns: int) -> list[Value]:
    said = [
        (m.text, past.at.astimezone(turn.at.tzinfo)) for past in history.turns()[-turns:] for m in past.memo.messages
    ]
    return [*(value for text, at in said for value in spoken_values(text, at.date())), *turn.heard]


def _shown(value: Value) -> str | dict[str, str]:
    """A day is worded, with its weekday, in the reader's language. An hour is the local one."""
    if value.kind == "day" and value.readings:
        return {"day": value.readings[0].isoformat()}
    is_from_payload = value.kind == "hour" and (value.key or len(value.text) > 12)
    return value.readings[0].strftime("%H:%M") if is_from_payload else clip(value.text, 60)


CHECK = Check(
    code="mismatched_value",
    severity="error",
    title=gettext_noop("Mismatched value"),
    meaning=gettext_noop("A day, time, amount or quantity differs between the conversation and the tools."),
    message=gettext_noop("The reply says %(said)s, but %(tool)s has %(real)s."),
    messages={
        "asked": gettext_noop("The customer asked for %(said)s, but %(tool)s has %(real)s."),
        "utc": gettext_noop("The reply says %(said)s, which is the time in UTC. Locally, %(tool)s has %(real)s."),
    },
    fix=gettext_noop(
        "Check which of the two is right, and tell the customer. If hours differ, check that the tool is given the "
        "time zone, and that this project's time zone is set."
    ),
    rule=mismatched_values,
)
