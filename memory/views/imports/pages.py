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

from memory.engine.errors import Refusal
from memory.engine.values import JsonObject
from memory.models.imports import Import
from memory.models.projects import Role
from memory.providers.http import OutgoingError
from memory.services.imports.files import import_upload
from memory.services.imports.preview import preview_file
from memory.services.imports.progress import stored_error
from memory.services.imports.sources import add_source, remove_source, start_pull
from memory.services.imports.workflows import WorkflowNeeded
from memory.views.access import ProjectRequest, page, project_view
from memory.views.imports.forms import N8nForm, UploadForm
from memory.views.imports.showing import digest_of, go_to, refusal_text, remark, stored_error_text

_LISTED = 20
_FORMATS = {
    "n8n_executions": gettext_lazy("n8n executions"),
    "postgres_chat_memory": "Postgres Chat Memory",
    "redis_chat_memory": "Redis Chat Memory",
    "message_table": gettext_lazy("Table of messages"),
    "openai_messages": gettext_lazy("Lists of messages"),
    "tembory_export": gettext_lazy("Tembory export"),
}


@project_view(read=Role.OPERATOR)
def imports(request: ProjectRequest) -> HttpResponse:
    form = UploadForm.of(request)
    if not form.is_valid():
        return _page(request, form, N8nForm())
    try:
        return _preview_or_import(request, form)
    except Refusal as refusal:
        form.add_error(None, _question(stored_error(refusal)))
        return _page(request, form, N8nForm())


@project_view(read=Role.OPERATOR)
def report(request: ProjectRequest, pk: uuid.UUID) -> HttpResponse:
    record = get_object_or_404(request.project.imports, pk=pk)
    context = {
        "record": record,
        "title": _title(record),
        "error": stored_error_text(record.error),
        "skips": list(map(remark, record.skips)),
        "notes": list(map(remark, record.notes)),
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
            form.add_error(None, refusal_text(error))
            if isinstance(error, WorkflowNeeded) and error.choices:
                form.offer(error.choices)
            if "private" in error.message:
                form.add_error(None, _("To allow it, add its host to TEMBORY_PRIVATE_HOSTS and restart the server."))
        else:
            record = start_pull(source, actor=request.actor)
            return go_to(request, reverse("import_report", args=[request.project.slug, record.pk]))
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


def _preview_or_import(request: ProjectRequest, form: UploadForm) -> HttpResponse:
    """The file stays chosen in the browser, which sends it again to confirm, so nothing waits on the server."""
    options = dict(form.cleaned_data)
    upload, confirmed = options.pop("file"), options.pop("shown")
    if upload.size > settings.MAX_IMPORT_BYTES:
        limit = filesizeformat(settings.MAX_IMPORT_BYTES)
        raise Refusal(_("The file is larger than %(limit)s. Split it.") % {"limit": limit})
    file, shown = cast(BinaryIO, upload.file), digest_of([upload], options)
    if confirmed == shown:
        record = import_upload(project=request.project, file=file, options=options, actor=request.actor)
        return go_to(request, reverse("import_report", args=[request.project.slug, record.pk]))
    preview = preview_file(project=request.project, file=file, options=options)
    understood = {
        "preview": preview,
        "shown": shown,
        "format": _FORMATS.get(preview.format, _("File")),
        "skips": list(map(remark, preview.skips)),
        "notes": list(map(remark, preview.notes)),
    }
    return _page(request, form, N8nForm(), understood)


def _question(error: JsonObject) -> str:
    if error["code"] == "ambiguous_date":
        return _("Is the day or the month first in %(value)s? Choose below, and try again.") % dict(error["details"])
    return stored_error_text(error)


def _page(
    request: ProjectRequest, upload: UploadForm, n8n: N8nForm, understood: JsonObject | None = None
) -> HttpResponse:
    sources = request.project.n8n_sources.filter(every_minutes__isnull=False).order_by("pk")
    context = {
        "upload": upload,
        "n8n": n8n,
        "sources": [(source, stored_error_text(source.error)) for source in sources],
        "records": [(record, _title(record)) for record in request.project.imports.order_by("-created_at")[:_LISTED]],
    }
    return page(request, "imports/imports.html", context | (understood or {}))


def _title(record: Import) -> str:
    return record.source_url or str(_FORMATS.get(record.format, _("File")))
