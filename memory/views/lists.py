"""What every list shares: filters in the address, a range of days in the project's time zone, and pages."""

from datetime import date, datetime, time, timedelta
from typing import Any, TypeVar

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Model, QuerySet
from django.utils.translation import gettext_lazy as _

from memory.engine.requests.filters import FILTER_FIELDS, Filters, read_filters
from memory.engine.values import JsonObject
from memory.services.store.paging import newest_page
from memory.views.access import ProjectRequest, query

M = TypeVar("M", bound=Model)
DAY_FIELDS = ("first_day", "last_day")


class DayField(forms.DateField):
    """An optional day, from the browser's date picker."""

    default_validators = [MinValueValidator(date(1970, 1, 2)), MaxValueValidator(date(8999, 1, 1))]

    def __init__(self, **options: Any) -> None:
        widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")
        super().__init__(required=False, input_formats=["%Y-%m-%d"], widget=widget, **options)


class DayRange(forms.Form):
    """Both days are included. Draw it with parts/day_range.html."""

    first_day = DayField(label=_("From"))
    last_day = DayField(label=_("To"))

    def clean(self) -> None:
        check_order(self, *DAY_FIELDS)

    def bounds(self) -> dict[str, str]:
        """As `since` and `until` with no zone, which filters read in the project's. A wrong day is left out."""
        self.is_valid()
        first, last = map(self.cleaned_data.get, DAY_FIELDS)
        days = {"since": first, "until": last and last + timedelta(days=1)}
        return {name: datetime.combine(day, time()).isoformat() for name, day in days.items() if day}


def check_order(form: forms.Form, first_name: str, last_name: str) -> None:
    first, last = form.cleaned_data.get(first_name), form.cleaned_data.get(last_name)
    if first and last and first > last:
        form.add_error(last_name, _("The period ends before it starts. Swap its two dates."))


def filter_values(request: ProjectRequest) -> dict[str, str]:
    """The filters in the address."""
    given = query(request)
    return {name: given[name] for name in (*FILTER_FIELDS, *DAY_FIELDS) if given.get(name)}


def list_filters(request: ProjectRequest) -> Filters:
    given = filter_values(request)
    return read_filters(given | DayRange(given).bounds()).in_zone(request.project.zone)


def in_days(request: ProjectRequest, rows: QuerySet[M], column: str) -> QuerySet[M]:
    filters = list_filters(request)
    bounds = {f"{column}__gte": filters.since, f"{column}__lt": filters.until}
    return rows.filter(**{lookup: at for lookup, at in bounds.items() if at})


def one_page(request: ProjectRequest, rows: QuerySet[M], column: str, size: int) -> tuple[list[M], JsonObject]:
    """The rows at the address's cursor, and the context of parts/pager.html and parts/day_range.html."""
    given = query(request)
    found, cursor = newest_page(rows, column, cursor=given.get("cursor", ""), limit=size)
    days = DayRange(given)
    # With the dates swapped, an empty list beside the error is truer than one that obeys half of them.
    return (found, {"cursor": cursor, "days": days}) if days.is_valid() else ([], {"days": days})
