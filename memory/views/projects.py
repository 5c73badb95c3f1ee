"""The list of projects, and the way in."""

from typing import cast

from django import forms
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memory.services.projects.lifecycle import create_project
from memory.views.access import ProjectRequest, project_view, visible_projects
from memory.views.forms import Form
from memory.views.middleware import browser_zone


class ProjectForm(Form):
    name = forms.CharField(label=_("Name"), max_length=100, help_text=_("For example, the client or the agent."))


@login_required
def home(request: HttpRequest) -> HttpResponse:
    projects = visible_projects(cast(User, request.user))
    return redirect("threads", projects[0].slug) if len(projects) == 1 else redirect("projects")


@login_required
def projects(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = ProjectForm.of(request)
    if form.is_bound and not user.is_superuser:
        raise PermissionDenied
    if form.is_valid():
        project = create_project(name=form.cleaned_data["name"], owner=user, time_zone=browser_zone(request).key)
        return redirect("threads", project.slug)
    rows = [
        (project, project.threads.order_by("-last_active_at").values_list("last_active_at", flat=True).first())
        for project in visible_projects(user)
    ]
    return render(request, "projects/list.html", {"rows": rows, "form": form})


@project_view()
def project_home(request: ProjectRequest) -> HttpResponse:
    return redirect("threads", request.project.slug)
