"""Uploading history, pulling it from n8n, and the reports."""

import uuid
from typing import BinaryIO, cast

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import filesizeformat
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from memory.engine.errors import Refusal
from memory.engine.values import JsonObject
from memory.models.imports import Import
from memory.models.projects import Role
from memory.providers.http import OutgoingError
from memory.services.imports.files import import_upload
from memory.services.imports.progress import error_text, stored_error
from memory.services.imports.pulling import add_source, remove_source, start_pull
from memory.views.access import ProjectRequest, page, project_view
from memory.views.imports.forms import N8nForm, UploadForm

_LISTED = 20
_FORMATS = {
    "n8n_executions": gettext_lazy("n8n executions"),
    "postgres_chat_memory": "Postgres Chat Memory",
    "redis_chat_memory": "Redis Chat Memory",
    "message_table": gettext_lazy("Table of messages"),
    "openai_messages": gettext_lazy("Lists of messages"),
    "tembory_export": gettext_lazy("Tembory export"),
}
_UNITS = {"line": gettext_lazy("line"), "item": gettext_lazy("item"), "execution": gettext_lazy("execution")}


@project_view(read=Role.OPERATOR)
def imports(request: ProjectRequest) -> HttpResponse:
    form = UploadForm.of(request)
    if form.is_valid() and (record := _upload(request, form)):
        address = reverse("import_report", args=[request.project.slug, record.pk])
        return HttpResponseClientRedirect(address) if request.htmx else redirect(address)
    return _page(request, form, N8nForm())


@project_view(read=Role.OPERATOR)
def report(request: ProjectRequest, pk: uuid.UUID) -> HttpResponse:
    record = get_object_or_404(request.project.imports, pk=pk)
    context = {
        "record": record,
        "title": _title(record),
        "error": _translated(record.error),
        "skips": list(map(_remark, record.skips)),
        "notes": list(map(_remark, record.notes)),
    }
    return page(request, "imports/report.html", context)


@project_view(write=Role.OWNER)
@require_POST
def add_n8n(request: ProjectRequest) -> HttpResponse:
    form = N8nForm.of(request)
    if form.is_valid():
        try:
            source = add_source(project=request.project, actor=request.actor, **form.cleaned_data)
        except OutgoingError as error:
            form.add_error(None, _translated(stored_error(error)))
            if "private" in error.message:
                form.add_error(None, _("To allow it, add its host to TEMBORY_PRIVATE_HOSTS and restart the server."))
        else:
            return redirect("import_report", request.project.slug, start_pull(source, actor=request.actor).pk)
    return _page(request, UploadForm(), form)


@project_view()
@require_POST
def pull_now(request: ProjectRequest, pk: int) -> HttpResponse:
    source = get_object_or_404(request.project.n8n_sources, pk=pk)
    return redirect("import_report", request.project.slug, start_pull(source, actor=request.actor).pk)


@project_view(write=Role.OWNER)
@require_POST
def remove_n8n(request: ProjectRequest, pk: int) -> HttpResponse:
    remove_source(get_object_or_404(request.project.n8n_sources, pk=pk), actor=request.actor)
    messages.success(request, _("Pulling has stopped, and the n8n key is deleted."))
    return redirect("imports", request.project.slug)


def _upload(request: ProjectRequest, form: UploadForm) -> Import | None:
    """None when the form has something to say instead."""
    options = dict(form.cleaned_data)
    upload = options.pop("file")
    if upload.size > settings.MAX_IMPORT_BYTES:
        limit = filesizeformat(settings.MAX_IMPORT_BYTES)
        form.add_error(None, _("The file is larger than %(limit)s. Split it.") % {"limit": limit})
        return None
    try:
        file = cast(BinaryIO, upload.file)
        record = import_upload(project=request.project, file=file, options=options, actor=request.actor)
    except Refusal as refusal:
        form.add_error(None, _(refusal.detail))
        return None
    if record.error.get("field") == "dateOrder":
        question = _("Is the day or the month first in %(value)s? Choose below, and import again.")
        form.add_error(None, question % record.error["details"])
    elif record.error and not record.done:
        form.add_error(None, _translated(record.error))
    return None if form.errors else record


def _page(request: ProjectRequest, upload: UploadForm, n8n: N8nForm) -> HttpResponse:
    sources = request.project.n8n_sources.filter(every_minutes__isnull=False).order_by("pk")
    context = {
        "upload": upload,
        "n8n": n8n,
        "sources": [(source, _translated(source.error)) for source in sources],
        "records": [(record, _title(record)) for record in request.project.imports.order_by("-created_at")[:_LISTED]],
    }
    return page(request, "imports/imports.html", context)


def _title(record: Import) -> str:
    return record.source_url or str(_FORMATS.get(record.format, _("File")))


def _translated(error: JsonObject) -> str:
    return error_text(error, _(error["message"])) if error else ""


def _remark(entry: JsonObject) -> JsonObject:
    places = [f"{_UNITS[unit]} {number}" for unit, number in map(str.split, entry["places"])]
    more = "…" if places and entry["count"] > len(places) else ""
    return {"reason": _(entry["reason"]), "count": entry["count"], "places": ", ".join(places) + more}
