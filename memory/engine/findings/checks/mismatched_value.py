import re
from collections.abc import Iterator, Sequence
from itertools import combinations, product

from memory.engine.findings.check import Check, at_call, at_reply
from memory.engine.findings.claims import sentences
from memory.engine.findings.evidence import sources
from memory.engine.findings.review import History, MadeCall, Turn
from memory.engine.languages import plain, says
from memory.engine.records import Finding
from memory.engine.tools.kind import tool_action
from memory.engine.typed import Value, of_kind, spoken_values
from memory.engine.typed.speech import cents
from memory.engine.typed.value import ValueKind
from memory.engine.values import clip, gettext_noop

_MAX_CALLS = 20
_FEW = 4
_NUMBER = re.compile(r"(?<![\w:/-])\d{1,7}(?:[.,]\d{1,3}){0,3}(?![\w:/-])")
_Mismatch = tuple[Value, Value, MadeCall]


def mismatched_values(turn: Turn, history: History) -> Iterator[Finding]:
    """At most one, since a wrong day usually brings a wrong weekday and hour with it."""
    for variant, compare in (("", _against_actions), ("asked", _against_the_message), ("told", _against_results)):
        for said, real, call in compare(turn, history):
            details = {"said": _shown(said), "real": _shown(real), "variant": variant}
            quoted = (
                {"turn": turn.number, "role": "message"} if variant == "asked" else at_reply(turn, _around(said, turn))
            )
            # A price or a time may also come from the agent's instructions, which memory does not see.
            yield CHECK.found(
                call.past.name, details, quoted, at_call(call.past, "call"), is_guess=call.is_guess or bool(variant)
            )
            return


def _against_actions(turn: Turn, history: History) -> Iterator[_Mismatch]:
    """What an action did is missing from the reply, and the reply has a value of that kind that no action has."""
    done = [call for call in turn.done[:_MAX_CALLS] if tool_action(call.past.name) not in ("send", "transfer")]
    kinds: tuple[ValueKind, ...] = ("day", "hour", "amount", "quantity")
    for kind in kinds if done else ():
        said = of_kind(kind, turn.said)
        every = [value for call in done for value in _stated(call, kind) if not _is_an_end(value) or len(said) > 1]
        stray = [value for value in said if not value.is_among(every) and not _is_an_aside(value, turn)]
        for call in done if stray else ():
            main = [value for value in _stated(call, kind) if _is_main(value)]
            if kind == "quantity":
                for one, other in product(stray, main):
                    if {unit for _, unit in one.readings} & {unit for _, unit in other.readings} and not other.is_among(
                        said
                    ):
                        yield one, other, call
            elif main and not any(value.is_among(said) for value in main) and not _adds_up(main, said):
                yield stray[0], main[0], call


def _against_the_message(turn: Turn, history: History) -> Iterator[_Mismatch]:
    """The customer named one day or hour, and the only booking is for another."""
    booked = [call for call in turn.done if tool_action(call.past.name) in ("book", "change", "edit")]
    message = plain(turn.input[:1000]) if len(booked) == 1 else "?"
    if "?" in message or says("talk.bound", message) or says("grammar.negation", message, "pt"):
        return
    kinds: tuple[ValueKind, ...] = ("day", "hour")
    for kind in kinds:
        heard, stated = of_kind(kind, turn.heard), _stated(booked[0], kind)
        is_plain_booking = tool_action(booked[0].past.name) == "book" and not says(
            "failure.admission", turn.plain_reply
        )
        if len(heard) == 1 and stated and is_plain_booking and not heard[0].is_among([*stated, *turn.said]):
            yield heard[0], stated[0], booked[0]


def _against_results(turn: Turn, history: History) -> Iterator[_Mismatch]:
    """The reply has an amount, day or hour that nothing gave, where a tool gave one for the same thing."""
    calls = [*turn.lookups, *turn.done][:_MAX_CALLS]
    known = [*turn.heard, *(value for call in calls for value in call.values)]
    for value in turn.said:
        if value.kind not in ("amount", "day", "hour") or value.is_among(known) or _is_an_aside(value, turn):
            continue
        if value.kind == "amount":
            rivals = [(other, call) for call in calls for other in of_kind("amount", call.values)]
            if not _is_worked_out(value, turn, history):
                earlier = ((other, call) for call in history.whole_calls() for other in of_kind("amount", call.values))
                close = [pair for pair in (*rivals, *earlier) if _is_a_slip(value, pair[0])]
                yield from ((value, *pair) for pair in close[:1] or rivals[: len(rivals) <= _FEW])
            continue
        for call in turn.lookups[:_MAX_CALLS]:
            told = _stated(call, value.kind)
            is_one_record = 0 < len({other.readings for other in told}) <= 2 and call.past.memo.tells != "times"
            if (
                is_one_record
                and not any(other.is_among(turn.said) for other in told)
                and value.text[-1].isalnum()
                and any(map(str.isdigit, value.text))
            ):
                if not any(
                    value.is_among(spoken_values(m.text, turn.at.date()))
                    for past in history.turns()[-6:]
                    for m in past.memo.messages
                ):
                    yield value, told[0], call


def _stated(call: MadeCall, kind: ValueKind) -> list[Value]:
    """Values in fields of their own outrank those in a title or a note, which the model wrote."""
    values = of_kind(kind, call.values)
    return [value for value in values if not says("keys.content", value.key)] or values


def _is_main(value: Value) -> bool:
    if value.kind == "amount":
        return not value.key or says("keys.main_amount", value.key) or says("keys.words", value.key)
    return not _is_an_end(value)


def _is_an_end(value: Value) -> bool:
    return value.kind in ("day", "hour") and says("keys.end", value.key)


def _is_an_aside(value: Value, turn: Turn) -> bool:
    """A deadline, an offer in a question, or just "today"."""
    before = turn.plain_reply[max(value.start - 14, 0) : value.start]
    is_today = value.kind == "day" and value.readings == (turn.at.date(),) and not any(map(str.isdigit, value.text))
    is_bound = value.kind in ("day", "hour") and says("talk.bound", before)
    return is_today or is_bound or _around(value, turn).endswith("?")


def _adds_up(main: Sequence[Value], said: Sequence[Value]) -> bool:
    """Whether the reply gives an action's amount in parts or in instalments."""
    parts = [value.readings[0] for value in said if value.kind == "amount"][:8]
    sums = {sum(some) for count in (2, 3, len(parts)) for some in combinations(parts, count)}
    totals = {reading for value in main for reading in value.readings} if parts else set()
    return any(
        total in sums or any(abs(part * n - total) < n for part in parts for n in range(2, 25)) for total in totals
    )


def _is_worked_out(value: Value, turn: Turn, history: History) -> bool:
    """Whether the amount stands anywhere that the agent could read, or follows by simple sums from those in play."""
    wanted, others = value.readings[0], {v.readings[0] for v in of_kind("amount", turn.said) if v.start != value.start}
    for text in sources(turn, history):
        if any(
            wanted in (cents(number), cents(number) // 100)
            for number in _NUMBER.findall(text)
            if number[0] == str(wanted)[0]
        ):
            return True
    recent = [message.text for past in history.turns()[-4:] for message in past.memo.messages]
    spoken = [v for text in (*recent, turn.input) for v in spoken_values(text, turn.at.date()) if v.kind == "amount"]
    found = [
        v for call in (*turn.calls[:_MAX_CALLS], *history.whole_calls()[-3:]) for v in of_kind("amount", call.values)
    ]
    amounts = list(dict.fromkeys([*others, *(v.readings[0] for v in (*spoken[::-1], *found))]))[:14]
    counts = {
        1,
        *(int(n) for n in re.findall(r"\b\d\d?\b", " ".join([turn.reply, turn.input, *recent[-2:]])) if int(n)),
    }
    scaled = {
        round(a * factor)
        for a in amounts
        for n in counts | {2}
        for factor in (n, 1 / n, n / 100, 1 - n / 100, 1 + n / 100)
    }
    sums = {sum(some) for count in (2, 3, 4) for some in combinations(amounts, count)}
    reach = scaled | sums
    return any(wanted + off in reach for off in (-1, 0, 1)) or any(
        {wanted + a, wanted - a} & {*amounts, *(b * n for b in amounts for n in counts)} for a in amounts
    )


def _is_a_slip(said: Value, real: Value) -> bool:
    """One digit differs, or two have changed places."""
    one, other = str(said.readings[0]), str(real.readings[0])
    wrong = [pair for pair in zip(one, other, strict=False) if pair[0] != pair[1]]
    return len(one) == len(other) and (len(wrong) == 1 or (len(wrong) == 2 and wrong[0] == wrong[1][::-1]))


def _around(value: Value, turn: Turn) -> str:
    return next((found[0].strip() for found in sentences(turn.reply) if found.end() > value.start), value.text)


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
    messages={"asked": gettext_noop("The customer asked for %(said)s, but %(tool)s has %(real)s.")},
    fix=gettext_noop(
        "Check which of the two is right, and tell the customer. If hours differ, check that the tool is given the "
        "time zone, and that this project's time zone is set."
    ),
    rule=mismatched_values,
)
