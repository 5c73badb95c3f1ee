"""The values in running text."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, time, timedelta
from functools import cache
from typing import Any

from memory.engine.languages import common_words, either, language_of, meanings, plain, says
from memory.engine.typed.value import Value, ValueKind

READ_CHARS = 6_000
_NUMBER = r"\d{1,9}(?:[.,]\d{3}){0,3}(?:[.,]\d\d?)?(?!\d)"
_ALONE = r"(?<![\w/:.,#-])"
_Reader = Callable[[re.Match[str], date], list[Any]]


def spoken_values(text: str, today: date) -> list[Value]:
    """In the order said. Each stretch of text gives at most one value: the first form below that fits takes it."""
    rest, found = plain(text[:READ_CHARS]), []
    has_digits = any(map(str.isdigit, rest))
    for kind, form, read, needs_digits in _forms():
        for match in form.finditer(rest) if has_digits or not needs_digits else ():
            start, end = match.span()
            if kind == "link":  # Underscores belong to a link, and a full stop after it does not.
                end = start + len(text[start:READ_CHARS].split()[0].rstrip(".,;:!?)]*_\"'"))
            with suppress(ValueError, OverflowError):  # 31/11, 25:70
                if readings := [bare_link(text[start:end])] if kind == "link" else read(match, today):
                    found += [Value(kind, tuple(readings), text[start:end], start)] if kind else []
                    rest = rest[:start] + "\0" * (end - start) + rest[end:]
    return _join_days(sorted(found, key=lambda value: value.start), text)


def bare_link(link: str) -> str:
    return re.sub(r"^(?:https?://)?(?:www\.)?", "", link.lower()).rstrip("/")


def cents(number: str) -> int:
    """1.250,00 and 1,250.00 are the same: only a mark before the last one or two digits is decimal."""
    whole, *fraction = re.split(r"[.,](?=\d\d?$)", number)
    return int(re.sub(r"\D", "", whole)) * 100 + int("".join(fraction).ljust(2, "0"))


def unit(noun: str) -> str:
    """One name for what is counted: "pessoas", "guests" and "adultos" all count people."""
    return next((name for name in ("people", "days") if says(f"units.{name}", noun)), noun.rstrip("s")[:4])


@cache
def _forms() -> list[tuple[ValueKind | None, re.Pattern[str], _Reader, bool]]:
    month, number = f"(?P<month>{either('time.months')})", rf"\d\d?|{either('time.numbers')}"
    day, year = r"(?P<day>\d\d?)(?:o|st|nd|rd|th)?", r"(?:,? (?:de )?(?P<year>20\d\d))?"
    hours, half = either("time.hours"), rf"(?P<half> {either('time.half')})?"
    part = rf"(?:(?P<am>{either('time.am')})|(?P<pm>{either('time.pm')}))"
    ends = rf"{half}(?: ?{part})?\b"
    forms: list[tuple[ValueKind | None, str, _Reader]] = [
        ("link", r"\b(?:https?://|www\.)\S+|(?<![\w@.-])[a-z\d-]{1,40}(?:\.[a-z]{2,20}){1,3}/\w\S*", _skip),
        ("code", r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]*\w", _code),
        ("amount", rf"(?:\b(?:r|us|mx))?[$€£] {{0,2}}(?P<number>{_NUMBER})(?P<thousands> mil\b)?", _amount),
        (
            "amount",
            rf"{_ALONE}(?P<number>{_NUMBER})(?P<thousands> mil)? ?(?:€|{either('money.currencies')}\b)",
            _amount,
        ),
        ("day", rf"{_ALONE}(?P<year>\d{{4}})-(?P<month>\d\d)-(?P<day>\d\d)(?:t|\b)", _day),
        ("day", rf"{_ALONE}(?P<day>\d\d?)([/.-])(?P<month>\d\d?)\2(?P<year>\d{{4}}|(?<=/)\d\d)\b", _day),
        ("day", rf"{_ALONE}(?=\d\d|\d/0)(?P<day>\d\d?)/(?P<month>\d\d?)(?![\w/])", _day),
        (
            "day",
            rf"{_ALONE}{day}(?= ?(?:[-–]|a|e|to|al?) ?\d\d?(?:/(?P<month>\d\d)| (?:de )?{either('time.months')}\b))",
            _day,
        ),
        ("day", rf"{_ALONE}{day} (?:de |of |di )?{month}\b{year}", _day),
        ("day", rf"\b{month}\.? {day}\b(?!:){year}", _day),
        ("day", rf"\b{either('time.before_day')} +{day}(?:/(?P<month>\d\d?))?\b(?![:,.]\d)", _day),
        (
            None,
            rf"\b{either('time.before_span')} \d\d? ?{hours}\b|\b\d\d? ?{hours} {either('time.after_span')}\b",
            _skip,
        ),
        (
            "hour",
            rf"(?<![\w:/.,])(?P<hour>\d\d?)(?:[:h](?P<minute>\d\d)(?::\d\d)?(?:h|hs|min)?|h|hs| ?hrs?){ends}",
            _hour,
        ),
        ("hour", rf"(?<![\w:/.,])(?P<hour>{number})(?:\.(?P<minute>\d\d))?(?: {hours})?{half} ?{part}\b", _hour),
        (
            "hour",
            rf"\b{either('time.before_hour')} +(?P<hour>{number})(?:\.(?P<minute>\d\d))?(?P<named> {hours})?{ends}",
            _bare_hour,
        ),
        ("hour", rf"\b{either('time.noon')}{half}\b", lambda match, _: [time(12, 30 if match["half"] else 0)]),
        (None, rf"\b{either('time.not_days')}\b", _skip),
        ("day", rf"\b{either('time.from_yesterday')}\b", _near_day),
        ("day", rf"\b(?P<name>{either('time.weekdays')})(?:[ -]feira)?\b", _weekday),
        ("code", rf"{_ALONE}\d{{3,5}}(?: \d{{3,5}}){{1,11}}\b", _code),
        ("quantity", rf"{_ALONE}(?P<number>\d{{1,3}})(?: ?x)? +(?P<noun>[a-z]{{3,}})\b", _quantity),
        ("code", r"(?<![\w/.-])(?=[a-z./-]{0,40}\d)[a-z\d]+(?:[./-][a-z\d]+)*", _code),
    ]
    return [(kind, re.compile(form), read, _needs_digits(kind, form)) for kind, form, read in forms]


def _needs_digits(kind: ValueKind | None, form: str) -> bool:
    return kind in ("amount", "code", "quantity", "day") and r"\d" in form


def _skip(match: re.Match[str], today: date) -> list[Any]:
    return [None]


def _amount(match: re.Match[str], today: date) -> list[int]:
    return [cents(match["number"]) * (1000 if match["thousands"] else 1)]


def _day(match: re.Match[str], today: date) -> list[date]:
    day, month, year = int(match["day"]), match["month"], match.groupdict().get("year")
    months = [int(month) if month.isdigit() else meanings("time.months")[month] + 1] if month else range(1, 13)
    pairs = [(number, day) for number in months]
    if "/" in match[0] and month and (pairs[0][0] > 12 or language_of(match.string) == "en"):
        pairs.append((day, int(month)))  # Americans write the month first.
    days = []
    for number in (
        [int(year) % 2000 + 2000 if len(year) == 2 else int(year)] if year else range(today.year - 1, today.year + 2)
    ):
        for pair in pairs:
            with suppress(ValueError):
                days.append(date(number, *pair))
    # People speak of what is ahead more than of what is over.
    return sorted(days, key=lambda one: (one - today).days * (1 if one >= today else -3))[:4]


def _near_day(match: re.Match[str], today: date) -> list[date]:
    return [today + timedelta(meanings("time.from_yesterday")[" ".join(re.findall(r"\w+", match[0]))] - 1)]


def _weekday(match: re.Match[str], today: date) -> list[date]:
    first = today + timedelta((meanings("time.weekdays")[match["name"]] - today.weekday()) % 7)
    return [first + timedelta(weeks=weeks) for weeks in (*range(53), *range(-1, -27, -1))]


def _hour(match: re.Match[str], today: date) -> list[time]:
    written = match["hour"]
    hour = int(written) if written.isdigit() else meanings("time.numbers")[written]
    minute = int(match["minute"] or (30 if match["half"] else 0))
    if match["am"] or match["pm"]:
        return [time(hour % 12 + (12 if match["pm"] else 0), minute)]
    hours = [hour] if hour > 11 or written[0] == "0" else [hour + 12, hour] if hour < 7 else [hour, hour + 12]
    return [time(one, minute) for one in hours]


def _bare_hour(match: re.Match[str], today: date) -> list[time]:
    """ "Às 5" is an hour, and "as 5 parcelas" is not."""
    following = re.match(r" +([a-z]+)|[%,.]?\d|%", match.string[match.end() : match.end() + 30])
    is_clear = match["named"] or match["half"] or match["minute"]
    counts = following and (following[1] not in common_words() or not match["hour"].isdigit())
    return _hour(match, today) if is_clear or not counts else []


def _quantity(match: re.Match[str], today: date) -> list[tuple[int, str]]:
    return [] if match["noun"] in common_words() else [(int(match["number"]), unit(match["noun"]))]


def _code(match: re.Match[str], today: date) -> list[str]:
    return [code] if len(code := re.sub(r"\W", "", match[0])) > 3 else []


def _join_days(values: list[Value], text: str) -> list[Value]:
    """ "Quinta, 12/03" is one day. If the 12th is no Thursday it has no reading, and so equals nothing."""
    joined: list[Value] = []
    for value in values:
        last = joined[-1] if joined else value
        between = text[last.start + len(last.text) : value.start]
        if last is not value and last.kind == value.kind == "day" and re.fullmatch(r"[ ,(*_]{1,5}", between):
            few, many = sorted((last.readings, value.readings), key=len)
            if len(few) <= 4:  # Two weekdays in a row are a list.
                words = text[last.start : value.start + len(value.text)]
                is_list = len(many) <= 4 and last.text[0].isdigit()
                if not is_list:
                    joined[-1] = Value("day", tuple(day for day in few if day in many), words, last.start)
                    continue
        joined.append(value)
    return joined
