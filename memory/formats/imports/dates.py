"""Times as people and spreadsheets write them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from memory.engine.values import Json, fold, gettext_noop
from memory.formats.imports.columns import without_bson_types
from memory.formats.imports.results import DateOrder, Place
from memory.formats.text import Unreadable

# The first letters of each month in English, Portuguese, Spanish and Italian.
_MONTH_NAMES = "jan ene gen,feb fev,mar,apr abr,may mai mag,jun giu,jul lug,aug ago,sep set,oct out ott,nov,dec dez dic"
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES.split(","), 1) for name in names.split()}
_NUMBER = re.compile(r"\d{5,19}([.,]\d+)?")
_CLOCK = re.compile(
    r"(?<![\d:])t?(?P<hour>\d{1,2})[:h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"\s*(?:(?P<half>[ap])\.?\s?m\b\.?)?"
    r"\s*(?P<utc>z\b|utc|gmt)?\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?\s*(?:\(.*\))?"
)
_ZONE_NAME = re.compile(r"(?!sept|sat|sab|set|out|oct|ott)[a-z]{1,3}t")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th|o|°)\b")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_AMBIGUOUS = gettext_noop(
    "Is the day or the month first in %(value)s (%(place)s)? No date in the file settles it. "
    "Import it again with the date order: dmy for day first, or mdy for month first."
)
_MIXED = gettext_noop(
    "The file has dates with the day first (%(day_first)s) and with the month first (%(month_first)s). "
    "Write them all one way."
)


@dataclass(frozen=True, slots=True)
class Moment:
    """Unix seconds, read with the day first and with the month first. They differ only for a date like 03/04/2026."""

    dmy: float | None
    mdy: float | None
    # What the file says, whatever zone and order it is read in. It identifies a turn from one import to the next.
    as_written: float
    has_zone: bool


def read_moment(value: Json, zone: tzinfo | None) -> Moment | None:
    value = without_bson_types(value)
    if isinstance(value, bool) or not isinstance(value, str | int | float) or len(str(value)) > 100:
        return None
    first, second = _readings(str(value).strip())
    known = first or second
    if known is None:
        return None
    as_written = known.replace(tzinfo=known.tzinfo or UTC).timestamp()
    return Moment(_seconds(first, zone), _seconds(second, zone), as_written, has_zone=known.tzinfo is not None)


class OrderEvidence:
    """One file writes its dates one way, so a single 25/03 settles every 03/04."""

    def __init__(self) -> None:
        self._proof: dict[DateOrder, Place] = {}
        self._doubt: tuple[str, Place] | None = None

    def see(self, moment: Moment, value: str, place: Place) -> None:
        if moment.dmy is None or moment.mdy is None:
            self._proof.setdefault("mdy" if moment.dmy is None else "dmy", place)
        elif moment.dmy != moment.mdy:
            self._doubt = self._doubt or (value, place)

    def order(self, stated: DateOrder | None) -> DateOrder:
        if self._doubt is None or stated:
            return stated or "dmy"
        if len(self._proof) == 2:
            places = {"day_first": str(self._proof["dmy"]), "month_first": str(self._proof["mdy"])}
            raise Unreadable(_MIXED, code="mixed_dates", field="file", **places)
        if self._proof:
            return next(iter(self._proof))
        value, place = self._doubt
        raise Unreadable(_AMBIGUOUS, code="ambiguous_date", field="dateOrder", value=value, place=str(place))


def _seconds(moment: datetime | None, zone: tzinfo | None) -> float | None:
    return moment.replace(tzinfo=moment.tzinfo or zone or UTC).timestamp() if moment else None


def _readings(text: str) -> tuple[datetime | None, datetime | None]:
    with suppress(ValueError, OverflowError, OSError):
        is_count = _NUMBER.fullmatch(text) and len(text) != 8
        moment = _from_number(float(text.replace(",", "."))) if is_count else datetime.fromisoformat(text)
        return (moment, moment) if 1971 <= moment.year < 3000 else (None, None)
    text = _ORDINAL.sub("", fold(text)).replace("brt", "-03")
    clock = _CLOCK.search(text)
    date = f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text
    words = re.findall("[a-z]+", date)
    numbers = re.findall(r"\d+", date)
    # A zone's abbreviation can mean several zones.
    if any(_ZONE_NAME.fullmatch(word) and word != "at" for word in words):
        return None, None
    # The last one, since the Spanish and Italian for Tuesday also start with "mar".
    month = next((_MONTHS[word[:3]] for word in reversed(words) if word[:3] in _MONTHS), None)
    if month and len(numbers) == 2:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return (_build(year, month, day, clock),) * 2
    if len(numbers) != 3:
        return None, None
    first, second, third = numbers
    if len(first) == 4:
        return (_build(first, int(second), third, clock),) * 2
    return _build(third, int(second), first, clock), _build(third, int(first), second, clock)


def _from_number(number: float) -> datetime:
    """A spreadsheet's count of days, or Unix time in seconds or any thousandth of them."""
    if number < 100_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    while number > 1e11:
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _build(year: str, month: int, day: str, clock: re.Match[str] | None) -> datetime | None:
    try:
        moment = datetime(datetime.strptime(year, "%y" if len(year) == 2 else "%Y").year, month, int(day))
        if clock:
            hour = int(clock["hour"])
            if clock["half"] and hour <= 12:
                hour = hour % 12 + (12 if clock["half"] == "p" else 0)
            microsecond = int((clock["fraction"] or "").ljust(6, "0")[:6])
            second = int(clock["second"] or 0)
            moment = datetime(*moment.timetuple()[:3], hour, int(clock["minute"]), second, microsecond, _zone(clock))
    except (ValueError, OverflowError):
        return None
    return moment if 1971 <= moment.year < 3000 else None


def _zone(clock: re.Match[str]) -> tzinfo | None:
    if not clock["sign"]:
        return UTC if clock["utc"] else None
    offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
    return timezone(-offset if clock["sign"] == "-" else offset)
