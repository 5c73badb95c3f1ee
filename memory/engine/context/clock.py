"""Times as the customer lives them."""

from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo

# Spelled out here, since `strftime` follows the machine's language.
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_LONG_SILENCE = timedelta(hours=1)


class Clock:
    def __init__(self, now: datetime, zone: tzinfo) -> None:
        self.zone = zone
        self.now = now.astimezone(zone)

    def full(self) -> str:
        """Monday 2026-03-09 22:00 -03:00 America/Sao_Paulo"""
        written = self.now.isoformat(" ", "minutes")
        offset = "" if str(self.zone) == "UTC" else f" {written[16:]}"
        return f"{WEEKDAYS[self.now.weekday()]} {written[:16]}{offset} {self.zone}"

    def stamp(self, moment: datetime) -> str:
        """ "today 10:12", or on any other day "Mon 2026-03-09 10:12"."""
        local = moment.astimezone(self.zone)
        day = "today" if local.date() == self.now.date() else _day(local)
        return f"{day} {local.hour:02}:{local.minute:02}"

    def span(self, moments: Sequence[datetime]) -> str:
        """When something takes place: its first day and hour, and its last day if that is another."""
        if not moments:
            return ""
        first, last = moments[0], moments[-1]
        hour = f" {first.hour:02}:{first.minute:02}" if first.hour or first.minute else ""
        return _day(first) + hour + ("" if last.date() == first.date() else f" to {_day(last)}")


def silence(length: timedelta) -> str:
    """ "9 days", "3 hours", or "" for a pause that is too short to matter."""
    if length < _LONG_SILENCE:
        return ""
    hours = round(length / _LONG_SILENCE)
    return f"{round(hours / 24)} days" if hours >= 48 else f"{hours} hours" if hours > 1 else "1 hour"


def _day(moment: datetime) -> str:
    return f"{WEEKDAYS[moment.weekday()][:3]} {moment.date().isoformat()}"
