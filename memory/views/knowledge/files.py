"""Uploading a collection's files, with a look at what was understood first, and deleting them."""

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from memory.engine.errors import Refusal
from memory.engine.values import JsonObject, clean_text
from memory.models.collections import Collection
from memory.services.knowledge.files import MAX_DOCUMENT_BYTES, Upload, delete_file, read_upload, store_upload
from memory.views.access import ProjectRequest, project_view
from memory.views.forms import Form, TextField
from memory.views.imports.showing import digest_of, go_to, refusal_text, remark
from memory.views.knowledge.pages import render_collection

_SHOWN_NOTES = 200
_OPEN_NOTES = 3


class ConfirmForm(Form):
    """The digest of what the preview showed, and for each file that resembles another: replace it, or keep both."""

    shown = TextField()

    def __init__(self, *args: object, count: int, **options: object) -> None:
        super().__init__(*args, **options)  # type: ignore[arg-type]
        self.fields |= {f"earlier_{number}": TextField() for number in range(count)}


class FileForm(Form):
    name = TextField(strip=False)


@project_view()
@require_POST
def upload(request: ProjectRequest, pk: int) -> HttpResponse:
    """The files stay chosen in the browser, which sends them again to confirm, so nothing waits on the server."""
    collection = get_object_or_404(request.project.collections, pk=pk)
    if not (files := request.FILES.getlist("file")):
        raise Refusal(_("Choose a file first."), field="file")
    form = ConfirmForm.of(request, count=len(files))
    given = form.cleaned_data if form.is_valid() else {}
    previews = [_preview(collection, file, number) for number, file in enumerate(files)]
    readable = [preview for preview in previews if "upload" in preview]
    uploads = [(preview["upload"], given.get(preview["choice"])) for preview in readable]
    shown = digest_of(files, [(upload.is_known, upload.resembles) for upload, _choice in uploads])
    if not uploads or given.get("shown") != shown or any(upload.resembles and not choice for upload, choice in uploads):
        return render_collection(request, collection, {"previews": previews, "shown": shown if uploads else ""})
    for preview in previews:
        if "error" in preview:
            messages.error(request, f"{preview['name']}: {preview['error']}")
    for upload, choice in uploads:
        _store(request, collection, upload, replaces=upload.resembles if choice == "replace" else "")
    return go_to(request, collection.get_absolute_url())


@project_view()
@require_POST
def delete(request: ProjectRequest, pk: int) -> HttpResponse:
    collection, name = get_object_or_404(request.project.collections, pk=pk), FileForm.read(request)["name"]
    count = delete_file(collection=collection, name=name, actor=request.actor)
    deleted = ngettext("Deleted %(file)s and its %(count)s note.", "Deleted %(file)s and its %(count)s notes.", count)
    messages.success(request, deleted % {"count": count, "file": name})
    return redirect(collection)


def _preview(collection: Collection, file: UploadedFile, number: int) -> JsonObject:
    name = clean_text(file.name or "")
    try:
        upload = read_upload(collection=collection, name=name, content=file.read(MAX_DOCUMENT_BYTES + 1))
    except Refusal as refusal:
        return {"name": name, "error": refusal_text(refusal)}
    return {
        "name": name,
        "upload": upload,
        "choice": f"earlier_{number}",
        "first_notes": upload.drafts[:_OPEN_NOTES],
        "more_notes": upload.drafts[_OPEN_NOTES:_SHOWN_NOTES],
        "remarks": list(map(remark, upload.remarks)),
    }


def _store(request: ProjectRequest, collection: Collection, upload: Upload, *, replaces: str) -> None:
    try:
        count = len(store_upload(collection=collection, upload=upload, replaces=replaces, actor=request.actor))
    except Refusal as refusal:
        messages.error(request, f"{upload.name}: {refusal_text(refusal)}")
    else:
        added = ngettext("%(count)s note read from %(file)s.", "%(count)s notes read from %(file)s.", count)
        replaced = _("It replaced %(file)s.") % {"file": replaces} if replaces else ""
        messages.success(request, f"{added % {'count': count, 'file': upload.name}} {replaced}".strip())
