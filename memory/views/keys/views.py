"""The API keys pages."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from memory.models.keys import ApiKey
from memory.services.access.key_use import recent_use, write_key_use
from memory.services.access.keys import change_key, create_key, revoke_key, rotate_key
from memory.views.access import ProjectRequest, own_address, owners_only, page
from memory.views.keys.forms import EditKeyForm, NewKeyForm, RotationForm

_DAYS = 30


@dataclass(frozen=True, slots=True)
class Bar:
    """A day of a chart that is 10 units a day wide and 100 high."""

    day: date
    requests: int
    x: int
    y: int
    height: int


@owners_only
def keys(request: ProjectRequest) -> HttpResponse:
    form = NewKeyForm.of(request)
    if not form.is_valid():
        return _list(request, form)
    given = form.cleaned_data
    _key, token = create_key(
        project=request.project,
        name=given["name"],
        permissions=given["permissions"],
        actor=request.actor,
        expires_at=timezone.now() + timedelta(days=given["days"]) if given["days"] else None,
        rate_limit=given["rate_limit"],
    )
    # No redirect: the token would have to wait in the session.
    return _list(request, NewKeyForm(), token)


@owners_only
def key(request: ProjectRequest, pk: int) -> HttpResponse:
    write_key_use()
    found = get_object_or_404(request.project.keys, pk=pk)
    last_day = found.expires_at and timezone.localdate(found.expires_at - timedelta(seconds=1))
    form = EditKeyForm.of(request, initial={"name": found.name, "rate_limit": found.rate_limit, "last_day": last_day})
    if form.is_valid():
        day = form.cleaned_data.pop("last_day")
        until = day and datetime.combine(day + timedelta(days=1), time(), request.project.zone)
        expires_at = found.expires_at if day == last_day else until
        change_key(key=found, expires_at=expires_at, actor=request.actor, **form.cleaned_data)
        messages.success(request, _("The key was changed."))
        return redirect("key", request.project.slug, pk)
    [(_key, bars, total)] = _with_use([found])
    context = {"key": found, "bars": bars, "total": total, "form": form, "rotation": RotationForm()}
    return page(request, "keys/key.html", context | {"used_days": [bar for bar in reversed(bars) if bar.requests]})


@owners_only
@require_POST
def rotate(request: ProjectRequest, pk: int) -> HttpResponse:
    found, hours = get_object_or_404(request.project.keys, pk=pk), RotationForm.read(request)["hours"]
    _key, token = rotate_key(key=found, overlap=timedelta(hours=hours), actor=request.actor)
    return _list(request, NewKeyForm(), token)


@owners_only
@require_POST
def revoke(request: ProjectRequest, pk: int) -> HttpResponse:
    revoke_key(key=get_object_or_404(request.project.keys, pk=pk), actor=request.actor)
    messages.success(request, _("The key was revoked."))
    return redirect("keys", request.project.slug)


def _list(request: ProjectRequest, form: NewKeyForm, token: str = "") -> HttpResponse:
    write_key_use()
    found = sorted(request.project.keys.order_by("-pk"), key=lambda key: not key.is_active)
    test = f'curl -H "Authorization: Bearer {token}" {own_address(request)}/api/v1/whoami'
    return page(request, "keys/list.html", {"rows": _with_use(found), "form": form, "token": token, "test": test})


def _with_use(found: list[ApiKey]) -> list[tuple[ApiKey, list[Bar], int]]:
    use = recent_use(found, days=_DAYS)
    return [(key, _bars(use[key.pk]), sum(requests for _day, requests in use[key.pk])) for key in found]


def _bars(days: list[tuple[date, int]]) -> list[Bar]:
    most = max(requests for _day, requests in days) or 1
    heights = [max(round(100 * requests / most), 6 if requests else 1) for _day, requests in days]
    return [Bar(*days[index], 10 * index, 100 - height, height) for index, height in enumerate(heights)]
