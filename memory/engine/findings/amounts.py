"""Whether an amount has a source: written somewhere, or worked out from others."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations

from memory.engine.findings.review import History, Turn
from memory.engine.typed import Value, of_kind, spoken_values

_IN_PLAY = 12
_COUNT = re.compile(r"(?<![\d/.,:$])(?<!\$ )\b[1-9]\d?(?=x\b|\b(?![/.,:]\d|%))")


def is_written(value: Value, texts: Iterable[str]) -> bool:
    """In any notation: 1.250,00 and 1,250 and 1250.0, or 125000 in cents."""
    forms = [str(value.readings[0])]
    for whole, fraction in (divmod(reading, 100) for reading in value.readings):
        decimals = f"[.,]{fraction:02}".removesuffix("0") + "0?" if fraction else r"(?:[.,]00?)?"
        forms.append(f"{whole:,}".replace(",", "[.,]?") + decimals)
    return any(map(re.compile(rf"(?<![\w/.-])(?:{'|'.join(forms)})(?![\w:/-]|[.,]\d)").search, texts))


def add_up(ones: Sequence[Value], others: Sequence[Value], turn: Turn) -> bool:
    """Whether one side gives an amount of the other in parts, in instalments or as what is left."""
    counts = {2, *map(int, _COUNT.findall(turn.reply[:2000]))}
    sides = [list(dict.fromkeys(value.readings[0] for value in values))[:8] for values in (ones, others)]
    for parts, totals in (sides, sides[::-1]):
        sums = {sum(some) for count in (2, 3, max(len(parts), 2)) for some in combinations(parts, count)}
        sums |= {abs(one - other) for one, other in combinations(parts, 2)}
        if any(total in sums or any(abs(part * n - total) < n for part in parts for n in counts) for total in totals):
            return True
    return False


def is_worked_out(value: Value, turn: Turn, history: History, *, is_a_total: bool) -> bool:
    """Whether it follows from the amounts in play by a multiple, a share or a percentage, or for a total by sums."""
    recent = [message.text for past in history.turns()[-3:] for message in past.memo.messages]
    spoken = [other for text in (turn.input, *recent[::-1]) for other in spoken_values(text, turn.at.date())]
    found = [other for call in (*turn.calls[:20], *history.whole_calls()[:-4:-1]) for other in call.values]
    in_play = [other for other in of_kind("amount", [*turn.said, *spoken, *found]) if other is not value]
    amounts = list(dict.fromkeys(other.readings[0] for other in in_play if not other.is_among([value])))[:_IN_PLAY]
    text = " ".join([turn.reply[:2000], turn.input[:500], *recent[-2:]])
    counts = {1, 2, 3, *map(int, _COUNT.findall(text)), *(v.readings[0][0] for v in of_kind("quantity", found)[:6])} - {
        0
    }
    shares = [1 / n for n in counts] + [s for n in re.findall(r"(\d\d?) ?%", text) for s in _shares(int(n))]
    multiples = {amount * count for amount in amounts for count in counts}
    reach = multiples | {round(amount * share) for amount in amounts for share in shares}
    wanted = {reading + off for reading in value.readings for off in (-1, 0, 1)}
    if is_a_total:
        reach |= {sum(some) for count in (2, 3, 4) for some in combinations(amounts, count)}
        reach |= {base + sign * amount for base in multiples for amount in amounts[:6] for sign in (1, -1)}
    return not wanted.isdisjoint(reach)


def is_a_slip(said: Value, real: Value) -> bool:
    """Two digits have changed places, or one differs in a figure too long for that to be chance."""
    one, other = str(said.readings[0]), str(real.readings[0])
    wrong = [pair for pair in zip(one, other, strict=False) if pair[0] != pair[1]]
    is_swap = len(wrong) == 2 and wrong[0] == wrong[1][::-1]
    return len(one) == len(other) and len(one.rstrip("0")) > 2 and (is_swap or (len(wrong) == 1 and len(one) > 5))


def _shares(percent: int) -> tuple[float, ...]:
    return percent / 100, 1 - percent / 100, 1 + percent / 100
