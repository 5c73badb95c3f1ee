"""The list of projects, and the way in."""

from datetime import timedelta
from typing import cast

from django import forms
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memory.engine.findings import SEVERITY
from memory.engine.values import JsonObject
from memory.models.findings import Finding
from memory.models.projects import Project, Role
from memory.services.projects.lifecycle import create_project
from memory.services.reports.client_report import Days, report
from memory.services.threads import totals
from memory.views.access import ProjectRequest, project_view, visible_projects
from memory.views.forms import Form
from memory.views.middleware import browser_zone

# Naming them lets the index pass over the other findings.
_ERROR_CODES = [code for code, severity in SEVERITY.items() if severity == "error"]


class ProjectForm(Form):
    name = forms.CharField(label=_("Name"), max_length=100, help_text=_("For example, the client or the agent."))


@login_required
def home(request: HttpRequest) -> HttpResponse:
    projects = visible_projects(cast(User, request.user))
    return _way_in(projects[0]) if len(projects) == 1 else redirect("projects")


@login_required
def projects(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = ProjectForm.of(request)
    if form.is_bound and not user.is_superuser:
        raise PermissionDenied
    if form.is_valid():
        project = create_project(name=form.cleaned_data["name"], owner=user, time_zone=browser_zone(request).key)
        return redirect("threads", project.slug)
    rows = sorted(map(_this_month, visible_projects(user)), key=lambda row: not row.get("needs_attention"))
    return render(request, "projects/list.html", {"rows": rows, "form": form})


@project_view(read=Role.CLIENT)
def project_home(request: ProjectRequest) -> HttpResponse:
    return _way_in(request.project)


def _is_client_of(project: Project) -> bool:
    return getattr(project, "role", "") == Role.CLIENT


def _way_in(project: Project) -> HttpResponse:
    return redirect("report" if _is_client_of(project) else "threads", project.slug)


def _this_month(project: Project) -> JsonObject:
    last_active = project.threads.order_by("-last_active_at").values_list("last_active_at", flat=True).first()
    row: JsonObject = {"project": project, "last_active": last_active}
    if _is_client_of(project) or last_active is None:
        return row
    now = timezone.now()
    errors = Finding.objects.filter(project=project, status="open", severity="error", at__gte=now - timedelta(days=7))
    signs = {
        "errors": errors.filter(code__in=_ERROR_CODES).count(),
        "waiting": project.threads.filter(waiting_since__lt=now - timedelta(minutes=5)).count(),
        "is_silent": last_active < now - timedelta(days=3),
    }
    month = totals.catch_up(project) and report(project, Days.month_of(now.astimezone(project.zone).date()))
    return row | signs | {"month": month, "needs_attention": any(signs.values())}
