"""Downloading an export, and the page for choosing one."""

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404

from memory.engine.requests.declaring import declaration
from memory.engine.requests.filters import FILTER_FIELDS, Filters
from memory.engine.requests.unknown_names import refuse_unknown
from memory.engine.values import whole_number
from memory.formats.export import key_text
from memory.models.projects import Role
from memory.services.export.selection import (
    Selection,
    select_contact,
    select_execution,
    select_matching,
    select_thread,
)
from memory.services.export.writing import start_export
from memory.services.reports.audit_payload import get_execution
from memory.services.store.crypto import signing_key
from memory.views.access import ProjectRequest, csv_separator, page, project_view, query
from memory.views.contacts.likely import no_such_id
from memory.views.exports.forms import ExportFilters
from memory.views.filter_chips import filter_chips

_OWN_FIELDS = ("format", "separator", "unmasked", "execution", "thread", "contact")
_ACCEPTED = {*declaration(Filters).accepted, *ExportFilters.base_fields, *_OWN_FIELDS}


@project_view(read=Role.OPERATOR)
def export(request: ProjectRequest) -> HttpResponseBase:
    given = query(request)
    refuse_unknown(given, _ACCEPTED)
    if "unmasked" in given and request.role != Role.OWNER:
        raise PermissionDenied
    form = ExportFilters(given)
    if "format" not in given or not form.is_valid():
        return _choices(request, given)
    selection = _selection(request, given | form.bounds())
    if selection.finds_nothing():
        return _choices(request, given, found_nothing=True)
    usual_separator = "comma" if csv_separator(request) == "," else "semicolon"
    file = start_export(
        selection=selection,
        file_format=given["format"],
        separator=given.get("separator") or usual_separator,
        actor=request.actor,
        unmasked="unmasked" in given,
    )
    return StreamingHttpResponse(file.chunks, headers=file.headers)


def _choices(request: ProjectRequest, given: dict[str, str], *, found_nothing: bool = False) -> HttpResponse:
    """The page starts from what was being looked at, so that its download is never wider than that."""
    if "contact" in given:
        given["contactId"] = get_object_or_404(request.project.contacts, pk=_row_number(given["contact"])).external_id
    form, filters = ExportFilters(given), {name: given[name] for name in FILTER_FIELDS if given.get(name)}
    for name, rows in (("threadId", request.project.threads), ("contactId", request.project.contacts)):
        if given.get(name, "").strip() and not rows.filter(external_id=given[name].strip()).exists():
            form.add_error(name, no_such_id(request.project, given[name].strip(), of_contact=name == "contactId"))
    context = {
        "form": form,
        "found_nothing": found_nothing,
        "chosen": given.get("format", "html"),
        "is_narrowed": bool(filters),
        "chips": filter_chips(filters, form.fields),
        "public_key": key_text(signing_key().public_key()),
    }
    return page(request, "exports/choose.html", context)


def _selection(request: ProjectRequest, given: dict[str, str]) -> Selection:
    project = request.project
    if "execution" in given:
        return select_execution(get_execution(project, given["execution"]))
    if "thread" in given:
        return select_thread(get_object_or_404(project.threads, pk=_row_number(given["thread"])))
    if "contact" in given:
        return select_contact(get_object_or_404(project.contacts, pk=_row_number(given["contact"])))
    return select_matching(project, given)


def _row_number(text: str) -> int:
    if (pk := whole_number(text, digits=18)) is None:
        raise Http404
    return pk
