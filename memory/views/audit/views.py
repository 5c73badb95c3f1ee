"""The audit log's page. Nothing in the server edits or deletes an event."""

from datetime import date, datetime, time
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpResponseBase, StreamingHttpResponse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memory.models.audit import AuditEvent
from memory.services.export.audit_log import describe, export_audit_log
from memory.services.store.paging import newest_page
from memory.views.access import ProjectRequest, csv_separator, owners_only, page, query
from memory.views.lists import DayField, check_order

_PAGE = 50


class AuditFilters(forms.Form):
    area = forms.ChoiceField(label=_("What"), required=False, choices=[("", _("Everything")), *AuditEvent.Area.choices])
    actor = forms.CharField(label=_("Who"), required=False, max_length=200)
    since = DayField(label=_("From"))
    until = DayField(label=_("To"))

    def clean(self) -> None:
        check_order(self, "since", "until")


@owners_only
def audit_log(request: ProjectRequest) -> HttpResponseBase:
    given = query(request)
    form = AuditFilters(given)
    events = _matching(request, form.cleaned_data) if form.is_valid() else AuditEvent.objects.none()
    if "format" in given and form.is_valid():
        export = export_audit_log(
            project=request.project,
            events=events,
            file_format=given["format"],
            actor=request.actor,
            separator=csv_separator(request),
        )
        return StreamingHttpResponse(export.chunks, headers=export.headers)
    found, cursor = newest_page(events, "at", cursor=given.get("cursor", ""), limit=_PAGE)
    context = {"form": form, "rows": [(event, describe(event)) for event in found], "cursor": cursor}
    return page(request, "audit/list.html", context)


def _matching(request: ProjectRequest, wanted: dict[str, Any]) -> QuerySet[AuditEvent]:
    # Backups and restores belong to no project. They are the administrator's business.
    of_the_server = Q(project=None) if request.user.is_superuser else Q()
    conditions = {
        "area": wanted["area"],
        "actor__icontains": wanted["actor"],
        "at__gte": _moment(wanted["since"], time.min),
        "at__lte": _moment(wanted["until"], time.max),
    }
    given = {name: value for name, value in conditions.items() if value}
    return AuditEvent.objects.filter(Q(project=request.project) | of_the_server, **given)


def _moment(day: date | None, clock: time) -> datetime | None:
    return datetime.combine(day, clock, timezone.get_current_timezone()) if day else None
