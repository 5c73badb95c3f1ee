"""Loads and saves that were turned away."""

from django.http import HttpResponse
from django.utils.translation import gettext as _

from memory.services.paging import newest_page
from memory.services.refusals import KEPT_PER_PROJECT
from memory.views.access import ProjectRequest, page, project_view, query


@project_view()
def refusals(request: ProjectRequest) -> HttpResponse:
    rows = request.project.refused_requests.all()
    found, cursor = newest_page(rows, "at", cursor=query(request).get("cursor", ""), limit=40)
    causes = {
        "missing_id": _("The thread was not named"),
        "broken_expression": _("An n8n expression is broken"),
        "shared_thread": _("Two customers share one thread"),
        "bad_body": _("The body could not be read"),
        "too_large": _("The request is too large"),
        "too_deep": _("The request is too large"),
        "permission_denied": _("The key may not do this"),
        "rate_limited": _("Too many requests"),
        "method_not_allowed": _("The request was not a POST"),
        "wrong_thread": _("The save named another thread than its load"),
        "message_id_reused": _("A message id was used twice"),
        "not_found": _("The execution does not exist"),
        "failed": _("The server failed"),
    }
    listed = [(refused, causes.get(refused.code, _("A field has a wrong value"))) for refused in found]
    return page(request, "threads/refusals.html", {"rows": listed, "cursor": cursor, "kept": KEPT_PER_PROJECT})
