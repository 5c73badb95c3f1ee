"""The answers that a caller gives about a file."""

from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from memory.engine.errors import Refusal
from memory.engine.requests.names import read_id
from memory.engine.values import JsonObject, gettext_noop
from memory.formats.imports.results import DateOrder, Options
from memory.models.projects import Project

OPTION_FIELDS = ("dateOrder", "timeZone", "threadId")
_ORDERS: dict[str, DateOrder | None] = {"": None, "dmy": "dmy", "mdy": "mdy"}
_BAD_ORDER = gettext_noop("The date order must be dmy (day first) or mdy (month first).")
_BAD_ZONE = gettext_noop("The time zone is not known. Give a name such as America/Sao_Paulo or UTC.")


def read_options(given: JsonObject, project: Project) -> Options:
    order, zone_name = (str(given.get(name) or "").strip() for name in ("dateOrder", "timeZone"))
    if order.lower() not in _ORDERS:
        raise Refusal(_BAD_ORDER, field="dateOrder")
    try:
        zone = ZoneInfo(zone_name) if zone_name else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Refusal(_BAD_ZONE, field="timeZone") from None
    return Options(_ORDERS[order.lower()], zone, read_id(given, "threadId"), project.zone)
