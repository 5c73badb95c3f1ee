"""Renaming and deleting a project, and the server's backups."""

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from memory.engine.errors import Refusal
from memory.engine.values import gettext_noop
from memory.services.erasure.projects import delete_project
from memory.services.projects.lifecycle import rename_project
from memory.services.upkeep import backups
from memory.views.access import ProjectRequest, owners_only, page
from memory.views.forms import Form, TextField


class NameForm(Form):
    name = TextField(
        label=gettext_lazy("Name"),
        help_text=gettext_lazy("Links and keys go on working."),
        max_length=100,
        required=True,
    )


class TypedForm(Form):
    typed = TextField()


@owners_only
def project_page(request: ProjectRequest) -> HttpResponse:
    form = NameForm.of(request, initial={"name": request.project.name})
    if form.is_valid():
        rename_project(project=request.project, name=form.cleaned_data["name"], actor=request.actor)
        messages.success(request, _("Saved."))
        return redirect("project_settings", request.project.slug)
    context = {
        "form": form,
        "is_embedded": connection.vendor == "sqlite",
        "are_scheduled": backups.are_scheduled(),
        "hours": settings.BACKUP_HOURS,
        "kept": settings.BACKUPS_KEPT,
        "backups": backups.list_backups(),
        "job": backups.unfinished_job(),
    }
    return page(request, "settings/project.html", context)


@owners_only
@require_POST
def delete(request: ProjectRequest) -> HttpResponse:
    if TypedForm.read(request)["typed"] != request.project.slug:
        raise Refusal(gettext_noop("That is not the project's short name, so nothing was deleted."))
    delete_project(project=request.project, actor=request.actor)
    messages.success(request, _("The project was deleted."))
    return redirect("projects")


@owners_only
def backup(request: ProjectRequest) -> HttpResponseBase:
    """A backup holds every project, so only the server's administrator may have one."""
    if not request.user.is_superuser:
        raise PermissionDenied
    if request.method != "POST":
        name = request.GET.get("name", "")
        return FileResponse(backups.open_backup(name=name, actor=request.actor), as_attachment=True)
    backups.request_backup(actor=request.actor)
    return redirect("project_settings", request.project.slug)
